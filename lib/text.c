#include "lib/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

#define BLANKS " \t\r\n"

size_t
utf8_bom_length(const char *text)
{
	return text_starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
}

size_t
utf8_decode(const char *bytes, size_t length, uint32_t *codepoint)
{
	int size = length > 0 ? u8_mbtoucr(codepoint, (const uint8_t *)bytes, length) : 0;

	return size > 0 ? (size_t)size : 0;
}

void
utf8_append(struct buf *out, uint32_t codepoint)
{
	uint8_t bytes[4];
	int size = u8_uctomb(bytes, codepoint, sizeof(bytes));

	if (size > 0)
		buf_append(out, bytes, (size_t)size);
	else
		buf_puts(out, "\uFFFD");
}

size_t
utf8_valid_prefix(const char *bytes, size_t length)
{
	const uint8_t *bad = length > 0 ? u8_check((const uint8_t *)bytes, length) : NULL;

	return bad != NULL ? (size_t)(bad - (const uint8_t *)bytes) : length;
}

bool
utf8_is_continuation(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

size_t
utf8_count(const char *bytes, size_t length)
{
	return u8_mbsnlen((const uint8_t *)bytes, length);
}

bool
utf8_valid(const char *bytes, size_t length)
{
	return utf8_valid_prefix(bytes, length) == length;
}

void
utf8_repair(struct buf *out, const char *bytes, size_t length)
{
	for (size_t at = 0; at < length; at++) {
		size_t good = utf8_valid_prefix(bytes + at, length - at);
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
	for (int i = 0; i < 3 && max > 0 && utf8_is_continuation(bytes[max]); i++)
		max--;
	return max;
}

bool
unicode_is_space(uint32_t codepoint)
{
	return codepoint == ' ' || (codepoint >= '\t' && codepoint <= '\r') || codepoint == 0x85 ||
	    codepoint == 0xa0 || codepoint == 0x1680 ||
	    (codepoint >= 0x2000 && codepoint <= 0x200a) || codepoint == 0x2028 ||
	    codepoint == 0x2029 || codepoint == 0x202f || codepoint == 0x205f ||
	    codepoint == 0x3000 || codepoint == 0xfeff;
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

/* What is unassigned here may be a format character to a newer terminal. */
bool
unicode_is_invisible(uint32_t codepoint)
{
	if (codepoint < 0x80)
		return unicode_is_control(codepoint);
	return uc_is_general_category_withtable(codepoint,
		   UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf | UC_CATEGORY_MASK_Cn |
		       UC_CATEGORY_MASK_Z) ||
	    uc_is_property_default_ignorable_code_point(codepoint);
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
		else if (unicode_is_invisible(codepoint))
			buf_printf(out, codepoint > 0xffff ? "\\u{%x}" : "\\u%04x", codepoint);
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

const char *
text_skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

size_t
text_trim_end(const char *text, size_t length)
{
	while (length > 0 && strchr(BLANKS, text[length - 1]) != NULL)
		length--;
	return length;
}

bool
text_is_blank(const char *text)
{
	return *text_skip_blanks(text) == '\0';
}

char *
text_trimmed(const char *text)
{
	text = text_skip_blanks(text);
	return xstrndup(text, text_trim_end(text, strlen(text)));
}

char *
text_headline(const char *text, size_t max)
{
	text = text_skip_blanks(text);

	size_t length = text_trim_end(text, strcspn(text, "\r\n"));
	size_t kept = utf8_cut(text, length, max);

	return xasprintf("%.*s%s", (int)kept, text, kept < length ? "…" : "");
}

void
text_note_omitted(struct buf *out, uint64_t count)
{
	buf_printf(out, "[… %" PRIu64 " bytes left out …]\n", count);
}

void
text_clip_ends(struct buf *out, const char *start, const char *end, size_t length, size_t max)
{
	if (length <= max) {
		buf_append(out, start, length);
		return;
	}
	size_t head = utf8_cut(start, length, max / 2), tail = max / 2;

	for (int i = 0; i < 3 && tail > 0 && utf8_is_continuation(*(end - tail)); i++)
		tail--;
	buf_append(out, start, head);
	buf_putc(out, '\n');
	text_note_omitted(out, length - head - tail);
	buf_append(out, end - tail, tail);
}

void
text_clip(struct buf *out, const char *text, size_t length, size_t max)
{
	text_clip_ends(out, text, text + length, length, max);
}

bool
text_starts_with_words(const char *text, const char *words)
{
	return text_starts_with(text, words) &&
	    (text[strlen(words)] == '\0' || text[strlen(words)] == ' ');
}

char *
text_to_lower(char *text)
{
	for (char *at = text; *at != '\0'; at++)
		if (*at >= 'A' && *at <= 'Z')
			*at = (char)(*at | 0x20);
	return text;
}
