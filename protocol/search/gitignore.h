/* The rules of .gitignore files, read without git. */
#ifndef PROTOCOL_SEARCH_GITIGNORE_H
#define PROTOCOL_SEARCH_GITIGNORE_H

#include <stdbool.h>
#include <stddef.h>

struct gitignore;

/*
 * One file's rules, which come before those of `outer` (borrowed; it may be NULL). The first
 * `folder_length` bytes of each path are the file's folder and a slash.
 */
struct gitignore *gitignore_new(
    const struct gitignore *outer, size_t folder_length, const char *text);
void gitignore_free(struct gitignore *ignore);

/* For a path whose folder is not ignored. `ignore` may be NULL. */
bool gitignore_matches(const struct gitignore *ignore, const char *path, bool is_folder);

#endif
