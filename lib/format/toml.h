/* Reads TOML, and remembers where each part of it stands so that it can be edited in place. */
#ifndef LIB_FORMAT_TOML_H
#define LIB_FORMAT_TOML_H

#include "lib/format/json.h"

#define TOML_BARE_KEY "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_-"

enum toml_part_kind {
	TOML_HEADER,
	TOML_PAIR,
	TOML_INLINE_PAIR, /* inside { } */
};

/* Offsets into the text. `start` to `end` are the whole lines of a header or a plain pair. */
struct toml_part {
	enum toml_part_kind kind;
	json_t *path; /* its keys from the top, with null for "an element of an array" */
	size_t start, end;
	size_t value_start, value_end;
};

struct toml {
	json_t *root; /* numbers and dates are kept as strings, spelt as in the text */
	struct toml_part *parts;
	size_t count;
};

/* Takes TOML 1.0 and 1.1. An error reads "NAME:LINE: cause". On success, call toml_clear(). */
int toml_load(
    const char *name, const char *text, size_t length, struct toml *toml, struct error *err);
void toml_clear(struct toml *toml);

/* The root alone. */
json_t *toml_parse(const char *name, const char *text, size_t length, struct error *err);

#endif
