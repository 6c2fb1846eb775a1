#include "lib/format/json_number.h"

#include <float.h>
#include <limits.h>
#include <string.h>

#include "lib/text.h"

#define DIGITS "0123456789"

bool
json_number_is_integer(const char *token, size_t length)
{
	return strspn(token, "-" DIGITS) >= length;
}

/* Appends 0.`digits` times 10 to the `point`, laid out as jansson does at 17 digits. */
static void
lay_out(struct buf *out, const char *digits, int count, long point)
{
	static const char zeros[] = "00000000000000000";

	if (count == 0)
		buf_puts(out, "0.0");
	else if (point < -3 || point > DBL_DECIMAL_DIG)
		buf_printf(out, "%c%s%se%ld", *digits, count > 1 ? "." : "", digits + 1, point - 1);
	else if (point <= 0)
		buf_printf(out, "0.%.*s%s", (int)-point, zeros, digits);
	else if (point < count)
		buf_printf(out, "%.*s.%s", (int)point, digits, digits + point);
	else
		buf_printf(out, "%s%.*s.0", digits, (int)point - count, zeros);
}

static void
normalize(struct buf *out, const char *token, size_t length)
{
	const char *start = token + (*token == '-'), *end = start + strspn(start, DIGITS ".");
	bool is_zero = start + strspn(start, "0.") == end;
	long exponent = end < token + length && !is_zero ? strtol(end + 1, NULL, 10) : 0;
	long point = (long)strspn(start, DIGITS);
	struct buf digits = { 0 };

	if (json_number_is_integer(token, length) || exponent > LONG_MAX / 2 ||
	    exponent < LONG_MIN / 2) {
		buf_append(out, token, length);
		return;
	}
	for (const char *at = start; at < end; at++) {
		if (*at == '0' && digits.length == 0)
			point--;
		else if (*at != '.')
			buf_putc(&digits, *at);
	}
	while (digits.length > 0 && digits.data[digits.length - 1] == '0')
		buf_truncate(&digits, digits.length - 1);
	buf_append(out, token, (size_t)(start - token));
	lay_out(out, buf_text(&digits), (int)digits.length, point + exponent);
	buf_free(&digits);
}

void
json_number_print(struct buf *out, double number, int digits)
{
	char text[32];

	do
		snprintf(text, sizeof(text), "%.*e", digits - 1, number);
	while (strtod(text, NULL) != number && ++digits <= DBL_DECIMAL_DIG);
	normalize(out, text, strlen(text));
}

json_t *
json_number_parse(const char *token, size_t length)
{
	struct buf exact = { 0 }, printed = { 0 };
	json_error_t why;
	json_t *number = json_loadb(token, length, JSON_DECODE_ANY, &why);

	if (number == NULL &&
	    (json_error_code(&why) != json_error_numeric_overflow ||
		(size_t)why.position != length))
		return NULL;
	normalize(&exact, token, length);
	if (json_is_real(number))
		json_number_print(&printed, json_real_value(number), DBL_DIG);
	else if (json_is_integer(number))
		buf_printf(&printed, "%" JSON_INTEGER_FORMAT, json_integer_value(number));
	if (!text_equal(exact.data, printed.data)) {
		json_decref(number);
		number = json_verbatim(exact.data, exact.length);
	}
	buf_free(&exact);
	buf_free(&printed);
	return number;
}
