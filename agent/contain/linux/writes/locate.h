/* Where an open file really is. */
#ifndef AGENT_CONTAIN_LINUX_WRITES_LOCATE_H
#define AGENT_CONTAIN_LINUX_WRITES_LOCATE_H

#include <stdbool.h>
#include <sys/stat.h>

#include "lib/alloc.h"

/* Folders can be nested far beyond PATH_MAX, which configure scripts try. */
#define LOCATION_MAX_BYTES KIB(32)

/*
 * The path that leads to it for us, without links, as a new string; or NULL and errno. The kernel's
 * word is checked, since it may be about another process's mounts.
 *
 * If that name is gone, `nameless` is set and the result is what it was. A pipe or the like is
 * nameless too, and its result does not begin with a slash.
 */
char *locate(int fd, const struct stat *status, bool *nameless);

/* Whether the kernel's text for an open file can be taken for its path, if that has no link. */
bool location_is_plain(const char *text);

/* As openat(), but a link on the way is ELOOP, and no unknown flag or needless mode is ignored. */
int open_without_links(int folder, const char *path, int flags, mode_t mode);

bool is_same_file(const struct stat *one, const struct stat *other);

#endif
