#include "lib/base64.h"

#include <stdint.h>
#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

char *
base64_encode(const void *bytes, size_t length)
{
	const unsigned char *in = bytes;
	char *text = xmalloc((length + 2) / 3 * 4 + 1);
	char *out = text;

	for (size_t at = 0; at < length; at += 3) {
		size_t count = length - at < 3 ? length - at : 3;
		uint32_t group = 0;

		for (size_t i = 0; i < count; i++)
			group |= (uint32_t)in[at + i] << (16 - 8 * i);
		memset(out, '=', 4);
		for (size_t i = 0; i <= count; i++)
			out[i] = alphabet[group >> (18 - 6 * i) & 63];
		out += 4;
	}
	*out = '\0';
	return text;
}

static bool
decode(struct buf *out, const char *text, size_t length)
{
	size_t digits = 0, padding = 0;
	uint32_t group = 0;

	for (size_t at = 0; at < length; at++) {
		char c = text[at];

		if (c == ' ' || c == '\t' || c == '\r' || c == '\n')
			continue;
		if (c == '=') {
			padding++;
			continue;
		}
		const char *digit = strchr(alphabet, c);
		if (digit == NULL || c == '\0' || padding > 0)
			return false;
		group = group << 6 | (uint32_t)(digit - alphabet);
		/* Every digit but the first of four completes a byte. */
		if (digits % 4 != 0)
			buf_putc(out, (char)(group >> (6 - 2 * (digits % 4)) & 0xff));
		digits++;
	}
	return digits % 4 != 1 && (padding == 0 || padding == (4 - digits % 4) % 4);
}

bool
base64_decode(struct buf *out, const char *text, size_t length)
{
	size_t before = out->length;

	if (decode(out, text, length))
		return true;
	buf_truncate(out, before);
	return false;
}
