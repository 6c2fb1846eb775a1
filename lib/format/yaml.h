/*
 * YAML as a tree that remembers lines. It refuses what libyaml would silently misread: duplicate
 * keys, aliases, tags, a second document, control characters made by an escape, and deep nesting.
 */
#ifndef LIB_FORMAT_YAML_H
#define LIB_FORMAT_YAML_H

#include <stdbool.h>

#include "lib/error.h"
#include "lib/format/json.h"

enum node_kind {
	NODE_EMPTY, /* nothing, ~ or null; also the root of an empty file */
	NODE_TEXT,
	NODE_LIST,
	NODE_MAP,
};

struct node {
	enum node_kind kind;
	int line;           /* of its key, if it has one */
	char *key;          /* set on the items of a map */
	char *text;         /* set on NODE_TEXT */
	struct node *items; /* of a list or a map */
	size_t count;
};

/* An error reads "NAME:LINE: cause". On success, clear the root with node_clear(). */
int node_parse(
    const char *name, const char *text, size_t length, struct node *root, struct error *err);
void node_clear(struct node *node);

/* The item of a map with that key, in any letter case, or NULL. */
const struct node *node_find(const struct node *map, const char *key);

/* Reads true, false, yes, no, on or off, in any letter case. */
bool node_to_bool(const struct node *node, bool *value);

/* A new value, in which every scalar is a string or null. */
json_t *node_to_json(const struct node *node);

#endif
