/*
 * jansson, with its traps closed: nothing here drops a member, fails on bad UTF-8 or changes a
 * number's value. json_verbatim.h tells how.
 */
#ifndef LIB_FORMAT_JSON_H
#define LIB_FORMAT_JSON_H

#include "lib/buf.h"
#include "lib/error.h"
#include "lib/format/json_verbatim.h"

/* Parses any JSON value. Takes \u0000 in strings and a leading BOM; refuses duplicate keys. */
json_t *json_parse(const char *bytes, size_t length, struct error *err);

/* A value takes up to 80 times the room of its text, so too many of them are ERR_TOO_LARGE. */
#define JSON_MAX_VALUES 2000000
json_t *json_parse_within(const char *bytes, size_t length, size_t max_values, struct error *err);

/* How many values a text counts as for that limit. */
size_t json_count_values(const char *text);

/*
 * For what servers and models send, and never for what a policy will judge: bad UTF-8 and lone
 * surrogates become U+FFFD, and the last of duplicate keys wins. NULL if it is still not JSON.
 */
json_t *json_parse_lenient(const char *bytes, size_t length);

/* Compact JSON, which the caller frees; and its length alone. */
char *json_format(const json_t *value) NEVER_NULL;
size_t json_format_length(const json_t *value);

/* With jansson's layout flags, such as JSON_INDENT(2), in place of JSON_COMPACT. */
char *json_format_as(const json_t *value, size_t flags) NEVER_NULL;

/* Equal values give equal text, however their keys were ordered and their strings escaped. */
char *json_format_sorted(const json_t *value) NEVER_NULL;

/* The same with 17 digits to a real. Stored hashes depend on it, so it must never change. */
char *json_format_key(const json_t *value) NEVER_NULL;

/* A new string that holds the value's compact JSON. */
json_t *json_stringify(const json_t *value) NEVER_NULL;

/* A string from outside bytes, repaired to valid UTF-8. json_text(NULL) is JSON's null. */
json_t *json_bytes(const char *bytes, size_t length) NEVER_NULL;
json_t *json_text(const char *text) NEVER_NULL;
json_t *json_take_buf(struct buf *buf) NEVER_NULL; /* frees the buffer */

/* json_pack that aborts on failure. Pass outside text as "o" with json_text(), never as "s". */
json_t *json_build(const char *format, ...) NEVER_NULL;

/* A member of an object (which may be NULL); NULL or `fallback` unless it has that type. */
const char *json_get_text(const json_t *object, const char *key); /* NULL too if it holds a NUL */
const char *json_get_or_empty(const json_t *object, const char *key) NEVER_NULL; /* text, or "" */
double json_get_number(const json_t *object, const char *key, double fallback);
json_int_t json_get_integer(const json_t *object, const char *key, json_int_t fallback);
bool json_get_bool(const json_t *object, const char *key, bool fallback);

/* {"error": sentence, "code": name}, and back. json_to_error() is false for any other shape. */
json_t *json_from_error(const struct error *err) NEVER_NULL;
bool json_to_error(const json_t *value, struct error *err);

/* "a string", "a number" and so on, for messages. */
const char *json_type_phrase(const json_t *value);

/* Appends the text to an array, as json_text() makes it. */
void json_append_printf(json_t *array, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
