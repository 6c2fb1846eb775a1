#include "lib/format/json.h"

#include <string.h>

#include "lib/text.h"

json_t *
json_bytes(const char *bytes, size_t length)
{
	struct buf repaired = { 0 };

	if (utf8_valid(bytes, length))
		return xcheck(json_stringn_nocheck(length > 0 ? bytes : "", length));
	utf8_repair(&repaired, bytes, length);
	json_t *value = xcheck(json_stringn_nocheck(repaired.data, repaired.length));
	buf_free(&repaired);
	return value;
}

json_t *
json_text(const char *text)
{
	return text == NULL ? json_null() : json_bytes(text, strlen(text));
}

json_t *
json_build(const char *format, ...)
{
	json_error_t why;
	va_list args;

	va_start(args, format);
	json_t *value = json_vpack_ex(&why, 0, format, args);
	va_end(args);
	if (value == NULL) {
		fprintf(stderr, "cannot build JSON %s: %s\n", format, why.text);
		abort();
	}
	return value;
}

const char *
json_get_text(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	const char *text = json_string_value(value);

	return text != NULL && strlen(text) == json_string_length(value) ? text : NULL;
}

const char *
json_get_or_empty(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text != NULL ? text : "";
}

json_t *
json_take_buf(struct buf *buf)
{
	json_t *string = json_bytes(buf_text(buf), buf->length);

	buf_free(buf);
	return string;
}

double
json_get_number(const json_t *object, const char *key, double fallback)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : fallback;
}

json_int_t
json_get_integer(const json_t *object, const char *key, json_int_t fallback)
{
	const json_t *value = json_object_get(object, key);
	size_t length;

	if (json_is_integer(value))
		return json_integer_value(value);
	return text_equal(json_verbatim_token(value, &length), "-0") ? 0 : fallback;
}

bool
json_get_bool(const json_t *object, const char *key, bool fallback)
{
	const json_t *value = json_object_get(object, key);

	return json_is_boolean(value) ? json_is_true(value) : fallback;
}

json_t *
json_from_error(const struct error *err)
{
	return json_build(
	    "{s:o, s:s}", "error", json_text(err->message), "code", error_code_name(err->code));
}

bool
json_to_error(const json_t *value, struct error *err)
{
	const char *message = json_string_value(json_object_get(value, "error"));

	if (message != NULL)
		error_set(err, error_code_from_name(json_get_text(value, "code")), "%s", message);
	return message != NULL;
}

const char *
json_type_phrase(const json_t *value)
{
	static const char *const phrases[] = {
		[JSON_OBJECT] = "an object",
		[JSON_ARRAY] = "an array",
		[JSON_STRING] = "a string",
		[JSON_TRUE] = "a boolean",
		[JSON_FALSE] = "a boolean",
		[JSON_NULL] = "null",
	};

	if (json_is_number(value))
		return "a number";
	return value == NULL ? "nothing" : phrases[json_typeof(value)];
}

void
json_append_printf(json_t *array, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	json_array_append_new(array, json_text(text));
	free(text);
}
