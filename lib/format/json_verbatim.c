/*
 * A verbatim value is a jansson string that holds a marker and then the token. No other string can
 * start so: those from outside are valid UTF-8, and those of C hold no NUL. A name in parentheses
 * is jansson's own function, not the header's macro.
 */
#include "lib/format/json_verbatim.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "lib/text.h"

#define MARKER "\xff\0"
#define MARKER_LENGTH (sizeof(MARKER) - 1)

json_t *
json_verbatim(const char *token, size_t length)
{
	struct buf marked = { 0 };

	buf_append(&marked, MARKER, MARKER_LENGTH);
	buf_append(&marked, token, length);
	json_t *value = xcheck(json_stringn_nocheck(marked.data, marked.length));

	buf_free(&marked);
	return value;
}

const char *
json_verbatim_token(const json_t *value, size_t *length)
{
	const char *bytes = (json_string_value)(value);

	if (bytes == NULL || bytes[0] != MARKER[0] ||
	    (json_string_length)(value) <= MARKER_LENGTH || bytes[1] != MARKER[1])
		return NULL;
	*length = (json_string_length)(value)-MARKER_LENGTH;
	return bytes + MARKER_LENGTH;
}

static const char *
verbatim_number(const json_t *value)
{
	size_t length;
	const char *token = json_verbatim_token(value, &length);

	return token != NULL && *token != '"' ? token : NULL;
}

bool
json_is_number(const json_t *value)
{
	return json_is_integer(value) || json_is_real(value) || verbatim_number(value) != NULL;
}

bool
json_is_string(const json_t *value)
{
	return value != NULL && json_typeof(value) == JSON_STRING && verbatim_number(value) == NULL;
}

/* Finite, so that json_real() takes it. */
double
json_nearest_double(const json_t *number)
{
	const char *token = verbatim_number(number);

	return token != NULL ? fmax(-DBL_MAX, fmin(strtod(token, NULL), DBL_MAX))
			     : (json_number_value)(number);
}

const json_t *
json_decoded(const json_t *string)
{
	size_t length;
	const char *token = json_verbatim_token(string, &length);

	if (token == NULL)
		return string;
	if (*token != '"')
		return NULL;
	json_t *decoded = json_loadb(token, length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);

	json_string_setn_nocheck(
	    (json_t *)string, (json_string_value)(decoded), (json_string_length)(decoded));
	json_decref(decoded);
	return string;
}

static json_t *
decode_in_place(const json_t *scalar, void *arg UNUSED)
{
	json_decoded(scalar);
	return NULL;
}

const json_t *
json_decoded_deeply(const json_t *value)
{
	json_substitute(value, decode_in_place, NULL);
	return value;
}

bool
json_starts_with(const json_t *value, const char *prefix)
{
	size_t length;
	const char *token = json_verbatim_token(value, &length);

	return token != NULL ? *token == '"' && text_starts_with(token + 1, prefix)
			     : text_starts_with(json_string_value(value), prefix);
}

json_t *
json_substitute(const json_t *value, json_t *(*replace)(const json_t *, void *), void *arg)
{
	json_t *copy = NULL, *item;
	const char *key;
	size_t index;

	if (!json_is_array(value) && !json_is_object(value))
		return replace(value, arg);
	json_array_foreach(value, index, item) {
		if ((item = json_substitute(item, replace, arg)) == NULL)
			continue;
		copy = copy != NULL ? copy : xcheck(json_copy((json_t *)value));
		json_array_set_new(copy, index, item);
	}
	json_object_foreach((json_t *)value, key, item) {
		if ((item = json_substitute(item, replace, arg)) == NULL)
			continue;
		copy = copy != NULL ? copy : xcheck(json_copy((json_t *)value));
		json_object_set_new_nocheck(copy, key, item);
	}
	return copy;
}
