/* Opening a folder by its real path, so that a link swapped in meanwhile is an error. */
#ifndef LIB_OS_FOLDER_H
#define LIB_OS_FOLDER_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Opens the folder that the first `length` bytes of an absolute path name, following no link, and
 * with `create` makes what is missing. The descriptor is good for fchdir() and openat(). Returns -1
 * with errno set.
 */
int folder_open_nofollow(const char *path, size_t length, bool create);

#endif
