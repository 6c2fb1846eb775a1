#include "agent/mask/stream.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"

#define PRECEDING_BYTES KIB(8)
#define HELD_MAX_BYTES KIB(64)
#define LOOK_AHEAD_BYTES KIB(4) /* where a line has to be cut */
#define PLAIN_WORD_MAX_BYTES 10
#define SCRAP_MAX_BYTES 20
#define KEY_MARK "PRIVATE KEY"

void
mask_stream_add(struct mask_stream *stream, const char *bytes, size_t length)
{
	buf_append(&stream->bytes, bytes, length);
}

bool
mask_stream_holds(const struct mask_stream *stream)
{
	return stream->bytes.length > stream->passed;
}

/* Where the line starts that `at` lies in, or else what is held. */
static size_t
line_start(const struct mask_stream *stream, size_t at)
{
	const char *bytes = stream->bytes.data;
	const char *newline = memrchr(bytes + stream->passed, '\n', at - stream->passed);

	return newline != NULL ? (size_t)(newline - bytes) + 1 : stream->passed;
}

static bool
ends_inside_key(const char *bytes, size_t length)
{
	const char *end = bytes + length, *last = NULL;
	const char *at = length > PRECEDING_BYTES ? end - PRECEDING_BYTES : bytes;

	for (; (at = memmem(at, (size_t)(end - at), KEY_MARK, strlen(KEY_MARK))) != NULL; at++)
		last = at;
	return last != NULL && memmem(last, (size_t)(end - last), "-----END", 8) == NULL &&
	    (last = memrchr(bytes, '-', (size_t)(last - bytes))) != NULL &&
	    text_starts_with(last, "-BEGIN ");
}

static size_t
end_of_lines(const struct mask_stream *stream)
{
	size_t end = line_start(stream, stream->bytes.length);

	return end > stream->passed && ends_inside_key(stream->bytes.data, end)
	    ? line_start(stream, end - 1)
	    : end;
}

/* A prompt ends in a blank, or in punctuation and perhaps a short word of letters. */
static size_t
end_of_words(const struct mask_stream *stream)
{
	const unsigned char *bytes = (const unsigned char *)stream->bytes.data;
	size_t end = stream->bytes.length, start = end;
	bool is_plain = true;

	if (ends_inside_key(stream->bytes.data, end))
		return end_of_lines(stream);
	if (strchr(":?>])", bytes[end - 1]) != NULL)
		return end;
	for (; start > 0 && isgraph(bytes[start - 1]); start--)
		is_plain &= !isdigit(bytes[start - 1]) && strchr("_-=", bytes[start - 1]) == NULL;
	if (is_plain && end - start <= PLAIN_WORD_MAX_BYTES)
		return end;
	return start > stream->passed ? start : stream->passed;
}

/*
 * A new text of the same length for the masker. `env -0` ends its lines with NUL. The scraps of
 * text in binary data are left out, as one in a few million would by chance look like a secret.
 */
static char *
as_text(const struct buf *bytes)
{
	char *text = memcpy(xmalloc(bytes->length + 1), bytes->data, bytes->length + 1);
	size_t last_bad = SIZE_MAX;
	uint32_t ignored;

	for (size_t at = 0; at < bytes->length;) {
		size_t length = (unsigned char)text[at] < 0x80
		    ? 1
		    : utf8_decode(text + at, bytes->length - at, &ignored);

		if (length == 0) {
			if (last_bad < at && at - last_bad <= SCRAP_MAX_BYTES)
				memset(text + last_bad, ' ', at - last_bad);
			text[last_bad = at] = ' ';
		} else if (text[at] == '\0') {
			text[at] = '\n';
		}
		at += length > 0 ? length : 1;
	}
	return text;
}

void
mask_stream_release(
    struct mask_stream *stream, struct masker *masker, enum mask_release how_much, struct buf *out)
{
	struct buf *bytes = &stream->bytes;

	if (!mask_stream_holds(stream))
		return;
	size_t end = how_much == MASK_LINES ? end_of_lines(stream)
	    : how_much == MASK_WORDS        ? end_of_words(stream)
					    : bytes->length;
	size_t read = how_much == MASK_LINES ? line_start(stream, bytes->length) : bytes->length;

	if (bytes->length - end > HELD_MAX_BYTES) {
		end = bytes->length - LOOK_AHEAD_BYTES;
		read = bytes->length;
	}
	if (end == stream->passed)
		return;
	char *text = as_text(bytes);

	text[read] = '\0';
	end = masker_copy(masker, &(struct masker_text){ text, read, stream->passed }, bytes->data,
	    end, out, &stream->has_masked);
	free(text);
	stream->passed = end < PRECEDING_BYTES ? end : PRECEDING_BYTES;
	buf_consume(bytes, end - stream->passed);
}

void
mask_stream_clear(struct mask_stream *stream)
{
	buf_free(&stream->bytes);
	*stream = (struct mask_stream){ 0 };
}
