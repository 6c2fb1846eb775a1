/* Notice that a file has been saved, created or removed. It is no more than a hint. */
#ifndef AGENT_SERVERS_FILE_WATCH_H
#define AGENT_SERVERS_FILE_WATCH_H

struct event_base;
struct file_watch;

/*
 * `paths` ends with NULL, and is borrowed for good. Neither a file nor its folder need exist yet.
 * Returns NULL if the system cannot watch, which file_watch_free() takes too.
 */
struct file_watch *file_watch_new(
    struct event_base *base, const char *const *paths, void (*changed)(void *arg), void *arg);

/* Also notices when that folder, or one above it, is renamed or deleted. Harmless on NULL. */
void file_watch_add_folder(struct file_watch *watch, const char *folder);

void file_watch_free(struct file_watch *watch);

#endif
