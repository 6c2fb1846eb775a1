/* Globs on relative paths, as in .gitignore. */
#ifndef LIB_GLOB_H
#define LIB_GLOB_H

#include <stdbool.h>

/* What ? and [] stand for. For git it is a byte. */
enum glob_unit {
	GLOB_BYTES,
	GLOB_CHARACTERS, /* of UTF-8, whatever the locale */
};

/*
 * Whether the pattern matches all of the path, name by name. ** is special only as a whole name:
 * it stands for any number of names, and at the end for at least one. The time is polynomial.
 */
bool glob_matches(const char *pattern, const char *path, enum glob_unit unit);

/* Whether fnmatch(3), with `flags`, matches a name to one of the patterns, which end with NULL. */
bool glob_any(const char *const *patterns, const char *name, int flags);

/* Whether a set holds a range such as z-a, which matches nothing. */
bool glob_has_backward_range(const char *pattern);

#endif
