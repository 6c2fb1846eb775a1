/* Globs on relative paths, as in .gitignore: fnmatch(3) on each name, and ** for any folders. */
#ifndef LIB_GLOB_H
#define LIB_GLOB_H

#include <stdbool.h>

/*
 * Whether the pattern matches all of the path. ** is special only as a whole name, and at the end
 * it stands for at least one. The time is polynomial. The locale decides what a character is.
 */
bool glob_matches(const char *pattern, const char *path);

#endif
