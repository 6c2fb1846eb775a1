/*
 * JSON as editors save it: with comments, trailing commas, a BOM and CRLF. A text that holds no
 * value reads as an empty object. A duplicate key is refused. An error reads "NAME:LINE: cause".
 */
#ifndef LIB_FORMAT_JSONC_H
#define LIB_FORMAT_JSONC_H

#include "lib/format/json.h"

json_t *jsonc_parse(const char *name, const char *bytes, size_t length, struct error *err);

/* What such a text may have, and strict JSON may not. */
enum jsonc_extra {
	JSONC_BOM = 1,
	JSONC_COMMENT = 2,
	JSONC_TRAILING_COMMA = 4,
};

/* Names the first of `extras` in a text that parses, as "a comment", with its line; or NULL. */
const char *jsonc_find_extra(const char *text, unsigned extras, int *line);

/* The rest is for editing such a text in place. */

#define JSONC_SPACE " \t\r\n"

/* `plain` is the text as strict JSON, with each byte at the same offset. */
struct jsonc_document {
	const char *name;
	const char *text;
	char *plain;
	size_t length;
};

/* Parses `text`, and sets `plain`, which the caller frees whether that succeeds or not. */
json_t *jsonc_load(struct jsonc_document *doc, struct error *err);

int jsonc_line_of(const struct jsonc_document *doc, size_t at);

/* The length of the comment that starts there: 0 if none does, or if it is never closed. */
size_t jsonc_comment_length(const char *text);

#endif
