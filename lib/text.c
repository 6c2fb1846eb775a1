#include "lib/text.h"

#include <math.h>
#include <string.h>

static bool
is_continuation(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

size_t
utf8_decode(const char *bytes, size_t length, uint32_t *codepoint)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };

	if (length == 0)
		return 0;
	unsigned char lead = (unsigned char)bytes[0];
	if (lead < 0x80) {
		*codepoint = lead;
		return 1;
	}
	size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	if (lead < 0xc2 || lead > 0xf4 || size > length)
		return 0;
	uint32_t value = lead & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		if (!is_continuation(bytes[i]))
			return 0;
		value = value << 6 | ((unsigned char)bytes[i] & 0x3fU);
	}
	if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*codepoint = value;
	return size;
}

size_t
utf8_encode(uint32_t codepoint, char *bytes)
{
	static const unsigned char leads[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
	size_t size = codepoint < 0x80 ? 1 : codepoint < 0x800 ? 2 : codepoint < 0x10000 ? 3 : 4;

	for (size_t i = size - 1; i > 0; i--, codepoint >>= 6)
		bytes[i] = (char)(0x80 | (codepoint & 0x3f));
	bytes[0] = (char)(leads[size] | codepoint);
	return size;
}

void
utf8_append(struct buf *out, uint32_t codepoint)
{
	char bytes[4];

	buf_append(out, bytes, utf8_encode(codepoint, bytes));
}

/* The length of the ASCII that the bytes start with, read a word at a time. */
static size_t
ascii_prefix(const char *bytes, size_t length)
{
	size_t at = 0;

	for (uint64_t word; at + sizeof(word) <= length; at += sizeof(word)) {
		memcpy(&word, bytes + at, sizeof(word));
		if (word & UINT64_C(0x8080808080808080))
			break;
	}
	while (at < length && (unsigned char)bytes[at] < 0x80)
		at++;
	return at;
}

static size_t
valid_prefix(const char *bytes, size_t length)
{
	size_t at = 0;

	while (at < length) {
		uint32_t codepoint;
		size_t size = (unsigned char)bytes[at] < 0x80
		    ? ascii_prefix(bytes + at, length - at)
		    : utf8_decode(bytes + at, length - at, &codepoint);
		if (size == 0)
			break;
		at += size;
	}
	return at;
}

bool
utf8_valid(const char *bytes, size_t length)
{
	return valid_prefix(bytes, length) == length;
}

void
utf8_repair(struct buf *out, const char *bytes, size_t length)
{
	for (size_t at = 0; at < length; at++) {
		size_t good = valid_prefix(bytes + at, length - at);
		buf_append(out, bytes + at, good);
		at += good;
		if (at < length)
			utf8_append(out, 0xfffd);
	}
}

size_t
utf8_cut(const char *bytes, size_t length, size_t max)
{
	if (length <= max)
		return length;
	for (int i = 0; i < 3 && max > 0 && is_continuation(bytes[max]); i++)
		max--;
	return max;
}

bool
unicode_is_control(uint32_t codepoint)
{
	return codepoint < 0x20 || (codepoint >= 0x7f && codepoint <= 0x9f);
}

bool
unicode_is_deceptive(uint32_t codepoint)
{
	/* The joiners U+200C and U+200D are left out: scripts and emoji need them. */
	static const uint32_t ranges[][2] = { { 0xad, 0xad }, { 0x61c, 0x61c }, { 0x180e, 0x180e },
		{ 0x200b, 0x200b }, { 0x200e, 0x200f }, { 0x2028, 0x202e }, { 0x2060, 0x2069 },
		{ 0xfeff, 0xfeff }, { 0xe0000, 0xe007f } };

	for (size_t i = 0; i < COUNT_OF(ranges) && codepoint >= ranges[i][0]; i++)
		if (codepoint <= ranges[i][1])
			return true;
	return false;
}

bool
text_is_printable(const char *text)
{
	size_t length = strlen(text);

	for (size_t at = 0; at < length;) {
		uint32_t codepoint;
		size_t size = utf8_decode(text + at, length - at, &codepoint);
		if (size == 0 || unicode_is_control(codepoint) || unicode_is_deceptive(codepoint))
			return false;
		at += size;
	}
	return true;
}

void
text_escape(struct buf *out, const char *bytes, size_t length)
{
	for (size_t at = 0; at < length;) {
		uint32_t codepoint;
		size_t size = utf8_decode(bytes + at, length - at, &codepoint);

		if (size == 0) {
			buf_printf(out, "\\x%02x", (unsigned char)bytes[at++]);
			continue;
		}
		if (codepoint == '\n' || codepoint == '\t' || codepoint == '\r')
			buf_puts(out,
			    codepoint == '\n'       ? "\\n"
				: codepoint == '\t' ? "\\t"
						    : "\\r");
		else if (unicode_is_control(codepoint))
			buf_printf(out, "\\x%02x", codepoint);
		else if (unicode_is_deceptive(codepoint))
			buf_printf(out, "\\u%04x", codepoint);
		else
			buf_append(out, bytes + at, size);
		at += size;
	}
}

char *
text_escaped(const char *text, size_t max)
{
	struct buf out = { 0 };
	size_t length = strlen(text);

	text_escape(&out, text, utf8_cut(text, length, max));
	if (length > max)
		buf_puts(&out, "…");
	return buf_take(&out);
}

void
text_shell_quote(struct buf *out, const char *word)
{
	static const char plain[] =
	    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=@%:,./";

	if (*word != '\0' && word[strspn(word, plain)] == '\0') {
		buf_puts(out, word);
		return;
	}
	buf_putc(out, '\'');
	for (; *word != '\0'; word++) {
		if (*word == '\'')
			buf_puts(out, "'\\''");
		else
			buf_putc(out, *word);
	}
	buf_putc(out, '\'');
}

bool
text_equal(const char *a, const char *b)
{
	return a != NULL && b != NULL && strcmp(a, b) == 0;
}

bool
text_starts_with(const char *text, const char *prefix)
{
	return text != NULL && strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *
text_plural(long long count)
{
	return count == 1 ? "" : "s";
}

bool
text_ends_with(const char *text, const char *suffix)
{
	return text != NULL && strlen(text) >= strlen(suffix) &&
	    strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

bool
text_to_number(const char *text, double *number)
{
	char *end;

	if (text == NULL || text[strspn(text, "0123456789+-.eE")] != '\0')
		return false;
	*number = strtod(text, &end);
	return end != text && *end == '\0' && isfinite(*number);
}
