#include "lib/format/json_number.h"

#include <errno.h>
#include <float.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

/* NULL if there are none. */
static const char *
skip_digits(const char *at)
{
	size_t count = strspn(at, DIGITS);

	return count > 0 ? at + count : NULL;
}

bool
json_number_is_valid(const char *token, size_t length)
{
	const char *at = token + (*token == '-');

	at = *at == '0' ? at + 1 : skip_digits(at);
	if (at != NULL && *at == '.')
		at = skip_digits(at + 1);
	if (at != NULL && (*at == 'e' || *at == 'E'))
		at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
	return at == token + length;
}

bool
json_number_is_integer(const char *token, size_t length)
{
	return strspn(token, "-" DIGITS) >= length;
}

void
json_number_print(struct buf *out, double number, int digits)
{
	json_t *real = xcheck(json_real(number));
	int precision = digits > 0 ? digits : DBL_DIG;
	char text[64];

	do {
		size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(precision);
		text[json_dumpb(real, text, sizeof(text) - 1, flags)] = '\0';
	} while (digits == 0 && strtod(text, NULL) != number && ++precision <= DBL_DECIMAL_DIG);
	buf_puts(out, text);
	json_decref(real);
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

void
json_number_normalize(struct buf *out, const char *token, size_t length)
{
	const char *start = token + (*token == '-'), *end = start + strspn(start, DIGITS ".");
	long exponent = end < token + length ? strtol(end + 1, NULL, 10) : 0;
	long point = (long)strspn(start, DIGITS);
	struct buf digits = { 0 };

	if (json_number_is_integer(token, length) && *start == '0') {
		buf_putc(out, '0');
		return;
	}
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

bool
json_number_survives(const char *token, size_t length)
{
	struct buf printed = { 0 }, before = { 0 }, after = { 0 };

	if (json_number_is_integer(token, length)) {
		errno = 0;
		return strtoll(token, NULL, 10) != 0 ? errno == 0 : *token != '-';
	}
	double number = strtod(token, NULL);
	if (isnormal(number) && length <= DBL_DIG)
		return true;
	if (isinf(number))
		return false;
	json_number_print(&printed, number, 0);
	json_number_normalize(&before, token, length);
	json_number_normalize(&after, printed.data, printed.length);
	bool same = strcmp(before.data, after.data) == 0;

	buf_free(&printed);
	buf_free(&before);
	buf_free(&after);
	return same;
}
