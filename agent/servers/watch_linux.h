/* Hearing that a file has been saved, created or removed. Linux only, and no more than a hint. */
#ifndef AGENT_SERVERS_WATCH_LINUX_H
#define AGENT_SERVERS_WATCH_LINUX_H

struct event_base;
struct watch;

/*
 * `paths` ends with NULL. Neither a file nor its folder need exist yet. Returns NULL if the system
 * cannot watch, which watch_free() takes too.
 */
struct watch *watch_new(
    struct event_base *base, const char *const *paths, void (*changed)(void *arg), void *arg);
void watch_free(struct watch *watch);

#endif
