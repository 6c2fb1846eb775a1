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

enum purpose {
	TO_SEND,
	TO_COMPARE,
	TO_HASH,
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
append_set_aside(struct buf *out, const json_t *scalar, enum purpose purpose)
{
	size_t length;
	const char *token = json_verbatim_token(scalar, &length);

	if (token == NULL)
		json_number_print(
		    out, json_real_value(scalar), purpose == TO_HASH ? DBL_DECIMAL_DIG : DBL_DIG);
	else if (purpose != TO_SEND && text_equal(token, "-0"))
		buf_putc(out, '0');
	else if (purpose == TO_HASH && !json_number_is_integer(token, length))
		buf_printf(out, "=%s", token); /* or 19.989999999999998 would hash as 19.99 does */
	else
		buf_append(out, token, length);
}

static char *
format(const json_t *value, size_t flags, enum purpose purpose)
{
	json_t *set_aside = json_array(), *reduced = json_substitute(value, stand_in, set_aside);
	const json_t *plain = reduced != NULL ? reduced : value;
	char *dumped =
	    json_dump_plain(plain != NULL ? plain : json_null(), flags | JSON_ENCODE_ANY);
	const char *copied = dumped;
	struct buf out = { 0 };

	if (dumped == NULL) {
		fputs("cannot format JSON with bad UTF-8 in a key\n", stderr);
		abort();
	}
	for (const char *at = copied, *end; reduced != NULL && *at != '\0'; at = end) {
		end = at + json_token_length(at);
		if (!isdigit((unsigned char)*at) || json_number_is_integer(at, (size_t)(end - at)))
			continue;
		buf_append(&out, copied, (size_t)(at - copied));
		append_set_aside(&out, json_array_get(set_aside, strtoul(at, NULL, 10)), purpose);
		copied = end;
	}
	buf_puts(&out, copied);
	free(dumped);
	json_decref(set_aside);
	json_decref(reduced);
	return buf_take(&out);
}

char *
json_format(const json_t *value)
{
	return format(value, JSON_COMPACT, TO_SEND);
}

char *
json_format_as(const json_t *value, size_t flags)
{
	return format(value, flags, TO_SEND);
}

char *
json_format_sorted(const json_t *value)
{
	return format(json_decoded_deeply(value), JSON_COMPACT | JSON_SORT_KEYS, TO_COMPARE);
}

char *
json_format_key(const json_t *value)
{
	return format(json_decoded_deeply(value), JSON_COMPACT | JSON_SORT_KEYS, TO_HASH);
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
