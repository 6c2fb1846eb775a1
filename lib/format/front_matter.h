/* The YAML between two lines of "---" at the start of a Markdown file. */
#ifndef LIB_FORMAT_FRONT_MATTER_H
#define LIB_FORMAT_FRONT_MATTER_H

#include "lib/format/yaml.h"

/* It points into the text. Without front matter, `length` is 0 and `body` is the whole text. */
struct front_matter {
	const char *yaml;
	size_t length;
	const char *body;
	bool is_unclosed; /* the second fence is missing, so it counts as none */
};

/* Blank lines may come before it. */
struct front_matter front_matter_find(const char *text);

/*
 * Parses it as a map, or as NODE_EMPTY if there is none, and returns the body. A value may hold
 * ": " unquoted. An error reads "NAME:LINE: cause", and returns NULL. Clear `root` either way.
 */
const char *front_matter_parse(
    const char *name, const char *text, struct node *root, struct error *err);

#endif
