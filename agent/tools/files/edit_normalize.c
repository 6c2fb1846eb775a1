#include "agent/tools/files/edit_normalize.h"

#include "lib/text.h"

#define DROPPED (-1)

static int
ascii_for(uint32_t codepoint)
{
	if (codepoint >= 0x2018 && codepoint <= 0x201b)
		return '\'';
	if (codepoint >= 0x201c && codepoint <= 0x201f)
		return '"';
	if ((codepoint >= 0x2010 && codepoint <= 0x2015) || codepoint == 0x2212)
		return '-';
	if ((codepoint >= 0x2002 && codepoint <= 0x200a) || codepoint == 0xa0 ||
	    codepoint == 0x202f || codepoint == 0x205f || codepoint == 0x3000)
		return ' ';
	return 0;
}

static bool
is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

static bool
skip_blanks(struct normalize_cursor *cursor)
{
	const char *text = cursor->source.text;
	size_t end = cursor->at, length = cursor->source.length;

	while (end < length && is_blank(text[end]))
		end++;
	bool leads = cursor->at == 0 || text[cursor->at - 1] == '\n';
	bool trails = end == length || text[end] == '\n' ||
	    (end + 1 < length && text[end] == '\r' && text[end + 1] == '\n');
	bool dropped = (leads && cursor->options & NORMALIZE_INDENT) ||
	    (trails && cursor->options & NORMALIZE_TRAILING);
	if (dropped)
		cursor->at = end;
	cursor->kept_until = end;
	return dropped;
}

/* Consumes some of the source, and returns the byte that stands for it, or DROPPED. */
static int
step(struct normalize_cursor *cursor)
{
	const char *text = cursor->source.text + cursor->at;
	size_t left = cursor->source.length - cursor->at;
	uint32_t codepoint;

	if (is_blank(*text) && cursor->at >= cursor->kept_until && skip_blanks(cursor))
		return DROPPED;
	if (*text == '\r' && left > 1 && text[1] == '\n') {
		cursor->at += 2;
		return '\n';
	}
	if (cursor->options & NORMALIZE_PUNCTUATION && (unsigned char)*text >= 0xc2) {
		size_t width = utf8_decode(text, left, &codepoint);

		if (width > 0 && ascii_for(codepoint) != 0) {
			cursor->at += width;
			return ascii_for(codepoint);
		}
	}
	cursor->at++;
	return (unsigned char)*text;
}

void
edit_normalize_append(struct buf *out, struct span source, unsigned options)
{
	struct normalize_cursor cursor = { .source = source, .options = options };

	do {
		char chunk[KIB(4)];
		size_t length = 0;

		while (cursor.at < source.length && length < sizeof(chunk)) {
			int byte = step(&cursor);

			if (byte != DROPPED)
				chunk[length++] = (char)byte;
		}
		buf_append(out, chunk, length);
	} while (cursor.at < source.length);
}

size_t
edit_normalize_seek(struct normalize_cursor *cursor, size_t normalized_at)
{
	while (cursor->normalized_at < normalized_at && cursor->at < cursor->source.length)
		cursor->normalized_at += step(cursor) != DROPPED;
	return cursor->at;
}
