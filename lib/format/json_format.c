/*
 * jansson does the printing. Before that, reals and verbatim values are set aside, and the real N.0
 * stands in for the Nth; afterwards their own text takes its place.
 */
#include <ctype.h>
#include <float.h>
#include <string.h>

#include "lib/format/json.h"
#include "lib/format/json_number.h"
#include "lib/format/json_parse.h"
#include "lib/text.h"

enum spelling {
	AS_GIVEN,
	NORMALIZED,
	AS_KEY,
};

static json_t *
stand_in(const json_t *scalar, void *set_aside)
{
	size_t length;

	if (json_is_real(scalar) || json_verbatim_token(scalar, &length) != NULL) {
		json_array_append(set_aside, (json_t *)scalar);
		return json_real((double)json_array_size(set_aside) - 1);
	}
	/* Only a _nocheck function makes such a string, and jansson would fail on it. */
	const char *bytes = json_string_value(scalar);
	length = json_string_length(scalar);
	return length > 0 && !utf8_valid(bytes, length) ? json_bytes(bytes, length) : NULL;
}

static void
append_set_aside(struct buf *out, const json_t *scalar, enum spelling spelling)
{
	struct buf printed = { 0 };
	size_t length;
	const char *token = json_verbatim_token(scalar, &length);

	if (token == NULL) {
		json_number_print(&printed, json_real_value(scalar), 0);
		token = printed.data;
		length = printed.length;
	}
	if (spelling == AS_GIVEN) {
		buf_append(out, token, length);
	} else if (spelling == NORMALIZED || json_number_is_integer(token, length)) {
		json_number_normalize(out, token, length);
	} else if (json_number_survives(token, length)) {
		json_number_print(out, json_number_value(scalar), DBL_DECIMAL_DIG);
	} else {
		/* Or else 19.989999999999998 would have the key of 19.99. */
		buf_putc(out, '=');
		json_number_normalize(out, token, length);
	}
	buf_free(&printed);
}

static int
append_chunk(const char *bytes, size_t length, void *out)
{
	buf_append(out, bytes, length);
	return 0;
}

static char *
format(const json_t *value, size_t flags, enum spelling spelling)
{
	json_t *set_aside = json_array(), *reduced = json_substitute(value, stand_in, set_aside);
	struct buf dumped = { 0 }, out = { 0 };

	if (reduced != NULL || value == NULL)
		value = reduced != NULL ? reduced : json_null();
	buf_reserve(&dumped, 256);
	if (json_dump_callback(value, append_chunk, &dumped, flags | JSON_ENCODE_ANY) == -1) {
		fputs("cannot format JSON with bad UTF-8 in a key\n", stderr);
		abort();
	}
	const char *copied = dumped.data;
	for (const char *at = copied, *end; reduced != NULL && *at != '\0'; at = end) {
		end = at + json_token_length(at);
		if (!isdigit((unsigned char)*at) || json_number_is_integer(at, (size_t)(end - at)))
			continue;
		buf_append(&out, copied, (size_t)(at - copied));
		append_set_aside(&out, json_array_get(set_aside, strtoul(at, NULL, 10)), spelling);
		copied = end;
	}
	json_decref(set_aside);
	if (reduced == NULL)
		return buf_take(&dumped);
	buf_puts(&out, copied);
	buf_free(&dumped);
	json_decref(reduced);
	return buf_take(&out);
}

char *
json_format(const json_t *value)
{
	return format(value, JSON_COMPACT, AS_GIVEN);
}

char *
json_format_as(const json_t *value, size_t flags)
{
	return format(value, flags, AS_GIVEN);
}

char *
json_format_sorted(const json_t *value)
{
	return format(json_decoded_deeply(value), JSON_COMPACT | JSON_SORT_KEYS, NORMALIZED);
}

char *
json_format_key(const json_t *value)
{
	return format(json_decoded_deeply(value), JSON_COMPACT | JSON_SORT_KEYS, AS_KEY);
}

size_t
json_format_length(const json_t *value)
{
	char *text = json_format(value);
	size_t length = strlen(text);

	free(text);
	return length;
}

/* Compact JSON holds no control character, so only its quotes and backslashes need escaping. */
json_t *
json_stringify(const json_t *value)
{
	char *text = json_format(value);
	size_t length = strlen(text);
	json_t *string;

	if (length < JSON_LONG_STRING) {
		string = xcheck(json_stringn_nocheck(text, length));
	} else {
		char *token = xmalloc(2 * length + 2), *end = token;

		*end++ = '"';
		for (const char *at = text; *at != '\0'; *end++ = *at++)
			if (*at == '"' || *at == '\\')
				*end++ = '\\';
		*end++ = '"';
		string = json_verbatim(token, (size_t)(end - token));
		free(token);
	}
	free(text);
	return string;
}
