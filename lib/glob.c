#include "lib/glob.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <wctype.h>

#include "lib/text.h"

/* NULL after the last one. */
static const char *
next_segment(const char *path)
{
	const char *slash = strchr(path, '/');

	return slash != NULL ? slash + 1 : NULL;
}

static bool
is_end(char byte)
{
	return byte == '\0' || byte == '/';
}

static uint32_t
take(const char **text, enum glob_unit unit)
{
	uint32_t codepoint;
	size_t size =
	    unit == GLOB_CHARACTERS ? utf8_decode(*text, strnlen(*text, 4), &codepoint) : 0;

	*text += size;
	return size > 0 ? codepoint : (unsigned char)*(*text)++;
}

static uint32_t
take_escaped(const char **pattern, enum glob_unit unit)
{
	*pattern += **pattern == '\\' && !is_end((*pattern)[1]);
	return take(pattern, unit);
}

/* A single character is a range too. */
static void
take_range(const char **pattern, uint32_t *low, uint32_t *high, enum glob_unit unit)
{
	*low = *high = take_escaped(pattern, unit);
	if (**pattern == '-' && (*pattern)[1] != ']' && !is_end((*pattern)[1])) {
		++*pattern;
		*high = take_escaped(pattern, unit);
	}
}

/* Takes one member of a set: a character, a range, or a class such as [:digit:]. */
static bool
member_matches(const char **pattern, uint32_t found, enum glob_unit unit)
{
	char name[8];
	int length = 0;
	uint32_t low, high;

	if (**pattern == '[' && sscanf(*pattern, "[:%7[a-z]:]%n", name, &length) == 1 &&
	    length > 0) {
		*pattern += length;
		return found < 0x80 && iswctype(found, wctype(name));
	}
	take_range(pattern, &low, &high, unit);
	return found >= low && found <= high;
}

/* Takes ?, a set or a literal. A [ that is not closed is a literal. */
static bool
element_matches(const char **pattern, uint32_t found, enum glob_unit unit)
{
	if (**pattern == '[') {
		bool is_negated = (*pattern)[1] == '!' || (*pattern)[1] == '^', matches = false;
		const char *first = *pattern + 1 + is_negated, *at = first;

		while (!is_end(*at) && (*at != ']' || at == first))
			matches |= member_matches(&at, found, unit);
		if (*at == ']') {
			*pattern = at + 1;
			return matches != is_negated;
		}
	}
	bool is_any = **pattern == '?';
	return take_escaped(pattern, unit) == found || is_any;
}

/* Not fnmatch(3), which takes no range of UTF-8 in the C.UTF-8 locale, and needs copies. */
static bool
segment_matches(const char *pattern, const char *name, enum glob_unit unit)
{
	const char *after_star = NULL, *taken_to = NULL;
	const char *pattern_end = strchrnul(pattern, '/'), *name_end = strchrnul(name, '/');

	/* The last byte settles most cases, such as *.c, at a fraction of the cost. */
	if (pattern_end > pattern && name_end > name && pattern_end[-1] != name_end[-1] &&
	    strchr("*?]", pattern_end[-1]) == NULL)
		return false;
	while (!is_end(*name)) {
		if (*pattern == '*') {
			after_star = ++pattern;
			taken_to = name;
		} else if (is_end(*pattern) ||
		    !element_matches(&pattern, take(&name, unit), unit)) {
			if (after_star == NULL)
				return false;
			take(&taken_to, unit);
			pattern = after_star;
			name = taken_to;
		}
	}
	return is_end(pattern[strspn(pattern, "*")]);
}

/* Only the last ** (in a name, the last *) is ever tried again, so the time is polynomial. */
bool
glob_matches(const char *pattern, const char *path, enum glob_unit unit)
{
	const char *after_stars = NULL, *taken_to = NULL;

	while (path != NULL) {
		if (text_equal(pattern, "**"))
			return true;
		if (text_starts_with(pattern, "**/")) {
			pattern = after_stars = pattern + 3;
			taken_to = path;
		} else if (pattern != NULL && segment_matches(pattern, path, unit)) {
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

bool
glob_has_backward_range(const char *pattern)
{
	bool in_set = false, is_backward = false;
	uint32_t low, high;

	while (*pattern != '\0') {
		if (in_set && *pattern == ']' && is_backward)
			return true;
		if (in_set && *pattern != ']' && *pattern != '/') {
			take_range(&pattern, &low, &high, GLOB_CHARACTERS);
			is_backward |= low > high;
		} else {
			in_set = *pattern == '[';
			is_backward = false;
			take_escaped(&pattern, GLOB_CHARACTERS);
		}
	}
	return false;
}

bool
glob_any(const char *const *patterns, const char *name, int flags)
{
	while (*patterns != NULL && fnmatch(*patterns, name, flags) != 0)
		patterns++;
	return *patterns != NULL;
}
