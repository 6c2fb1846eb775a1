#include "lib/json_write.h"

#include <float.h>
#include <string.h>

#include "lib/text.h"

#define LONGEST_ESCAPE 6

static char *
escape(char *to, unsigned char byte)
{
	static const char letters[] = { ['\b'] = 'b',
		['\t'] = 't',
		['\n'] = 'n',
		['\f'] = 'f',
		['\r'] = 'r',
		['"'] = '"',
		['\\'] = '\\' };

	*to++ = '\\';
	if (letters[byte] == '\0')
		return to + snprintf(to, LONGEST_ESCAPE, "u%04X", byte);
	*to++ = letters[byte];
	return to;
}

static void
write_escaped(struct buf *out, const char *bytes, size_t length)
{
	char block[KIB(4)], *to = block;

	*to++ = '"';
	for (size_t i = 0; i < length; i++) {
		unsigned char byte = (unsigned char)bytes[i];

		if (to + LONGEST_ESCAPE >= block + sizeof(block)) {
			buf_append(out, block, (size_t)(to - block));
			to = block;
		}
		if (byte >= ' ' && byte != '"' && byte != '\\')
			*to++ = (char)byte;
		else
			to = escape(to, byte);
	}
	*to++ = '"';
	buf_append(out, block, (size_t)(to - block));
}

static void
write_string(struct buf *out, const char *bytes, size_t length)
{
	struct buf repaired = { 0 };
	size_t plain = 0;

	while (plain < length && bytes[plain] >= ' ' && bytes[plain] < 0x7f &&
	    bytes[plain] != '"' && bytes[plain] != '\\')
		plain++;
	if (plain == length) {
		buf_putc(out, '"');
		buf_append(out, bytes, length);
		buf_putc(out, '"');
		return;
	}
	if (utf8_valid(bytes, length)) {
		write_escaped(out, bytes, length);
		return;
	}
	utf8_repair(&repaired, bytes, length);
	write_escaped(out, repaired.data, repaired.length);
	buf_free(&repaired);
}

static void
write_object(struct buf *out, json_t *object)
{
	const char *key;
	json_t *member;
	char before = '{';

	json_object_foreach(object, key, member) {
		buf_putc(out, before);
		write_string(out, key, strlen(key));
		buf_putc(out, ':');
		json_write(out, member);
		before = ',';
	}
	buf_puts(out, before == '{' ? "{}" : "}");
}

static void
write_array(struct buf *out, const json_t *array)
{
	buf_putc(out, '[');
	for (size_t i = 0; i < json_array_size(array); i++) {
		if (i > 0)
			buf_putc(out, ',');
		json_write(out, json_array_get(array, i));
	}
	buf_putc(out, ']');
}

/* In the fewest digits that read back the same, so that 0.1 is passed on as 0.1. */
static void
write_real(struct buf *out, const json_t *value)
{
	char text[64];

	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits);

		text[json_dumpb(value, text, sizeof(text) - 1, flags)] = '\0';
		if (strtod(text, NULL) == json_real_value(value))
			break;
	}
	buf_puts(out, text);
}

static void
write_integer(struct buf *out, json_int_t number)
{
	char text[32];

	snprintf(text, sizeof(text), "%" JSON_INTEGER_FORMAT, number);
	buf_puts(out, text);
}

void
json_write(struct buf *out, const json_t *value)
{
	if (json_is_string(value))
		write_string(out, json_string_value(value), json_string_length(value));
	else if (json_is_object(value))
		write_object(out, (json_t *)value);
	else if (json_is_array(value))
		write_array(out, value);
	else if (json_is_integer(value))
		write_integer(out, json_integer_value(value));
	else if (json_is_real(value))
		write_real(out, value);
	else
		buf_puts(out,
		    json_is_true(value)        ? "true"
			: json_is_false(value) ? "false"
					       : "null");
}
