/*
 * jansson does the parsing. Before that, long strings and the numbers that it might alter are set
 * aside, and the real 1e15 + N stands in for the Nth. No input can forge one, as a number that is
 * not set aside has too few digits.
 */
#include "lib/format/json_parse.h"

#include <ctype.h>
#include <float.h>
#include <string.h>

#include "lib/format/json.h"
#include "lib/format/json_number.h"
#include "lib/text.h"

#define FIRST_STAND_IN 1e15
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define ESCAPE_LENGTH (sizeof("\\ud800") - 1)

static bool
is_one_of(char byte, const char *set)
{
	return byte != '\0' && strchr(set, byte) != NULL;
}

/* Whether the text starts with \uXXXX, with its first three digits from these sets. */
static bool
is_escape(const char *text, const char *first, const char *second, const char *third)
{
	return text[0] == '\\' && text[1] == 'u' && is_one_of(text[2], first) &&
	    is_one_of(text[3], second) && is_one_of(text[4], third) &&
	    is_one_of(text[5], HEX_DIGITS);
}

/* JavaScript leaves these wherever it cuts a string in the middle of an emoji. */
void
json_repair_surrogates(char *text)
{
	for (; (text = strchr(text, '\\')) != NULL && text[1] != '\0'; text += 2) {
		if (is_escape(text, "dD", "89abAB", HEX_DIGITS) &&
		    is_escape(text + ESCAPE_LENGTH, "dD", "cdefCDEF", HEX_DIGITS))
			text += ESCAPE_LENGTH;
		else if (is_escape(text, "dD", "89abcdefABCDEF", HEX_DIGITS))
			memcpy(text + 2, (const char[]){ 'f', 'f', 'f', 'd' }, 4);
	}
}

/* A string is `plain` if it is closed and escapes all that must be escaped, and nothing else. */
static size_t
string_length(const char *text, bool *plain)
{
	*plain = true;
	for (const char *at = text + 1;; at++) {
		while ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\')
			at++;
		if (*at == '"')
			return (size_t)(at + 1 - text);
		*plain &=
		    *at == '\\' && (is_one_of(at[1], "\"\\bfnrt") || is_escape(at, "0", "0", "01"));
		if (*at == '\0')
			return (size_t)(at - text);
		at += *at == '\\' && at[1] != '\0';
	}
}

static bool
starts_number(char byte)
{
	return byte == '-' || isdigit((unsigned char)byte);
}

size_t
json_token_length(const char *text)
{
	bool plain;

	if (*text == '"')
		return string_length(text, &plain);
	return starts_number(*text) ? strspn(text, "+-.0123456789eE") : 1;
}

/* Measures the token, and returns its value unless it is left to jansson, as what is invalid is. */
static json_t *
value_to_set_aside(const char *token, size_t *length)
{
	bool plain;

	if (*token == '"') {
		*length = string_length(token, &plain);
		bool is_wanted = plain && *length >= JSON_LONG_STRING &&
		    *text_skip_blanks(token + *length) != ':' && utf8_valid(token, *length);
		return is_wanted ? json_verbatim(token, *length) : NULL;
	}
	*length = json_token_length(token);
	if (!starts_number(*token))
		return NULL;
	bool is_short = *length <= DBL_DIG && strspn(token, "-.0123456789") == *length;
	bool is_minus_zero = *length == 2 && text_starts_with(token, "-0");
	return is_short && !is_minus_zero ? NULL : json_number_parse(token, *length);
}

static json_t *
restore(const json_t *scalar, void *set_aside)
{
	double index = json_real_value(scalar) - FIRST_STAND_IN;

	return index >= 0 ? json_incref(json_array_get(set_aside, (size_t)index)) : NULL;
}

json_t *
json_load_exactly(const char *text, size_t length, size_t flags, json_error_t *why)
{
	json_t *set_aside = json_array(), *value;
	struct buf reduced = { 0 };
	const char *copied = text, *at = text;

	for (size_t size; *at != '\0'; at += size) {
		if ((value = value_to_set_aside(at, &size)) == NULL)
			continue;
		buf_append(&reduced, copied, (size_t)(at - copied));
		buf_printf(&reduced, " %.1f ", FIRST_STAND_IN + (double)json_array_size(set_aside));
		json_array_append_new(set_aside, value);
		copied = at + size;
	}
	buf_append(&reduced, copied, (size_t)(at - copied));
	/* The text holds a NUL, which jansson would skip right after a number. */
	if (at < text + length)
		buf_append(&reduced, " \0", 2);

	flags |= JSON_DECODE_ANY | JSON_ALLOW_NUL;
	value = json_loadb(reduced.data, reduced.length, flags, why);
	json_t *restored = copied != text ? json_substitute(value, restore, set_aside) : NULL;

	/* An error is to name the sender's own columns and tokens, not the stand-ins. */
	if (value == NULL && copied != text && at == text + length)
		json_decref(json_loadb(text, length, flags | JSON_DECODE_INT_AS_REAL, why));
	if (restored != NULL)
		json_decref(value);
	json_decref(set_aside);
	buf_free(&reduced);
	return restored != NULL ? restored : value;
}

/* Each value but the outermost follows a comma or an opening bracket. */
size_t
json_count_values(const char *text)
{
	size_t count = 1;

	for (; *text != '\0'; text += json_token_length(text))
		count += *text == ',' || *text == '[' || *text == '{';
	return count;
}

static json_t *
parse_and_free(struct buf *text, size_t flags, size_t max_values, struct error *err)
{
	json_t *value = NULL;
	json_error_t why;

	buf_consume(text, utf8_bom_length(text->data));
	if (text->length > max_values && json_count_values(text->data) > max_values)
		error_set(err, ERR_TOO_LARGE,
		    "the JSON holds more than %zu values; send it in smaller parts", max_values);
	else if ((value = json_load_exactly(text->data, text->length, flags, &why)) == NULL)
		error_set(err, ERR_BAD_REQUEST, "invalid JSON at line %d, column %d: %s", why.line,
		    why.column, why.text);
	buf_free(text);
	return value;
}

json_t *
json_parse(const char *bytes, size_t length, struct error *err)
{
	return json_parse_within(bytes, length, JSON_MAX_VALUES, err);
}

json_t *
json_parse_within(const char *bytes, size_t length, size_t max_values, struct error *err)
{
	struct buf text = { 0 };

	buf_append(&text, bytes, length);
	return parse_and_free(&text, JSON_REJECT_DUPLICATES, max_values, err);
}

json_t *
json_parse_lenient(const char *bytes, size_t length)
{
	struct buf text = { 0 };
	struct error ignored;

	if (length == 0)
		return NULL;
	utf8_repair(&text, bytes, length);
	json_repair_surrogates(text.data);
	return parse_and_free(&text, 0, JSON_MAX_VALUES, &ignored);
}
