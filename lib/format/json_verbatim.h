/*
 * JSON values that are kept as their text, for the formatter to copy out again:
 *
 *   - a number that jansson would refuse or alter, such as 2^64, 1234567890123456.78, 1e400 or -0.
 *     It is json_is_number() but neither an integer nor a real, and reads as the nearest double.
 *   - a long string, on which jansson is slow. It is decoded, in place, when it is first read, so
 *     one that only passes through never is. Threads therefore cannot share a parsed value.
 *
 * Include lib/format/json.h, and go on using jansson's accessors: they are redefined here to see
 * through such values. Those of its functions that cannot are barred.
 */
#ifndef LIB_FORMAT_JSON_VERBATIM_H
#define LIB_FORMAT_JSON_VERBATIM_H

#include <jansson.h>
#include <stdbool.h>

#include "lib/alloc.h"

#undef json_is_string
#undef json_is_number
bool json_is_string(const json_t *value);
bool json_is_number(const json_t *value);

#define json_string_value(string) json_string_value(json_decoded(string))
#define json_string_length(string) json_string_length(json_decoded(string))
#define json_equal(a, b) json_equal(json_decoded_deeply(a), json_decoded_deeply(b))
#define json_number_value(number) json_nearest_double(number)
#define json_dump_plain json_dumps /* for json_format(), once it has taken such values out */

#pragma GCC poison json_dumps json_dumpf json_dumpfd json_dump_file json_dumpb json_dump_callback
#pragma GCC poison json_unpack json_unpack_ex

/* Whether it is a string that starts so, without decoding it. `prefix` must need no escapes. */
bool json_starts_with(const json_t *value, const char *prefix);

/* The rest is for lib/format alone. */

/* From this many bytes on, a string is worth keeping verbatim. */
#define JSON_LONG_STRING KIB(1)

/* `token` must be a valid JSON number or string. json_verbatim_token() is NULL for other values. */
json_t *json_verbatim(const char *token, size_t length) NEVER_NULL;
const char *json_verbatim_token(const json_t *value, size_t *length);

/* These two return their argument; but json_decoded() is NULL for a verbatim number. */
const json_t *json_decoded(const json_t *string);
const json_t *json_decoded_deeply(const json_t *value);
double json_nearest_double(const json_t *number);

/*
 * A copy of `value` in which each scalar is what `replace` returns for it, unless that is NULL. It
 * shares what is unchanged, and is NULL if everything is.
 */
json_t *json_substitute(
    const json_t *value, json_t *(*replace)(const json_t *scalar, void *arg), void *arg);

#endif
