/* The rules of .gitignore files, read without git. */
#ifndef AGENT_UNDO_GITIGNORE_H
#define AGENT_UNDO_GITIGNORE_H

#include <stdbool.h>
#include <stddef.h>

struct ignore;

/*
 * One file's rules, which come before those of `outer` (borrowed; it may be NULL). The first
 * `folder_length` bytes of each path are the file's folder and a slash.
 */
struct ignore *ignore_new(const struct ignore *outer, size_t folder_length, const char *text);
void ignore_free(struct ignore *ignore);

/* For a path whose folder is not ignored. `ignore` may be NULL. */
bool ignore_matches(const struct ignore *ignore, const char *path, bool is_folder);

#endif
