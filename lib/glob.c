#include "lib/glob.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "lib/text.h"

/* NULL after the last one. */
static const char *
next_segment(const char *path)
{
	const char *slash = strchr(path, '/');

	return slash != NULL ? slash + 1 : NULL;
}

static bool
segment_matches(const char *pattern, const char *path)
{
	size_t pattern_length = strcspn(pattern, "/"), name_length = strcspn(path, "/");
	char one_pattern[PATH_MAX], name[NAME_MAX + 1];

	if (pattern_length >= sizeof(one_pattern) || name_length >= sizeof(name))
		return false;
	/* The last byte settles most cases, such as *.c, at a fraction of the cost. */
	if (pattern_length > 0 && name_length > 0 &&
	    strchr("*?]", pattern[pattern_length - 1]) == NULL &&
	    pattern[pattern_length - 1] != path[name_length - 1])
		return false;
	*(char *)mempcpy(one_pattern, pattern, pattern_length) = '\0';
	*(char *)mempcpy(name, path, name_length) = '\0';
	return fnmatch(one_pattern, name, 0) == 0;
}

/* Only the last ** is ever tried again, which keeps the time polynomial. */
bool
glob_matches(const char *pattern, const char *path)
{
	const char *after_stars = NULL, *taken_to = NULL;

	while (path != NULL) {
		if (text_equal(pattern, "**"))
			return true;
		if (text_starts_with(pattern, "**/")) {
			pattern = after_stars = pattern + 3;
			taken_to = path;
		} else if (pattern != NULL && segment_matches(pattern, path)) {
			pattern = next_segment(pattern);
			path = next_segment(path);
		} else if (taken_to != NULL) {
			pattern = after_stars;
			path = taken_to = next_segment(taken_to);
		} else {
			return false;
		}
	}
	return pattern == NULL;
}
