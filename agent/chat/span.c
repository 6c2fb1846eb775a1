#include "agent/chat/span.h"

#include <string.h>

#include "lib/text.h"

#define BLANKS " \t\r\n"

const char *
span_skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

size_t
span_without_end_blanks(const char *text, size_t length)
{
	while (length > 0 && strchr(BLANKS, text[length - 1]) != NULL)
		length--;
	return length;
}

bool
span_is_blank(const char *text)
{
	return *span_skip_blanks(text) == '\0';
}

char *
span_trimmed(const char *text)
{
	text = span_skip_blanks(text);
	return xstrndup(text, span_without_end_blanks(text, strlen(text)));
}

char *
span_headline(const char *text, size_t max)
{
	text = span_skip_blanks(text);

	size_t length = span_without_end_blanks(text, strcspn(text, "\r\n"));
	size_t kept = utf8_cut(text, length, max);

	return xasprintf("%.*s%s", (int)kept, text, kept < length ? "…" : "");
}

void
span_clip(struct buf *out, const char *text, size_t length, size_t max)
{
	if (length <= max) {
		buf_append(out, text, length);
		return;
	}
	size_t head = utf8_cut(text, length, max / 2);
	size_t tail = utf8_cut(text, length, length - max / 2);

	buf_append(out, text, head);
	buf_printf(out, "\n[… %zu bytes left out …]\n", tail - head);
	buf_append(out, text + tail, length - tail);
}

const char *
span_of(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text != NULL ? text : "";
}

json_t *
span_take(struct buf *buf)
{
	json_t *string = json_bytes(buf_text(buf), buf->length);

	buf_free(buf);
	return string;
}
