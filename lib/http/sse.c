#include "lib/http/sse.h"

#include <string.h>

#include "lib/text.h"

const char *
sse_next_line(struct sse_cursor *cursor, struct buf *input, size_t *length)
{
	while (cursor->scanned < input->length) {
		char *end = input->data + cursor->scanned++;
		bool ends_crlf = cursor->after_cr && *end == '\n';

		cursor->after_cr = *end == '\r';
		if (*end != '\r' && *end != '\n')
			continue;
		const char *line = input->data + cursor->start;
		cursor->start = cursor->scanned;
		if (ends_crlf)
			continue;
		*end = '\0';
		line += utf8_bom_length(line);
		*length = (size_t)(end - line);
		return line;
	}
	buf_consume(input, cursor->start);
	cursor->start = 0;
	cursor->scanned = input->length;
	return NULL;
}

const char *
sse_field(const char *line, const char *name)
{
	if (!text_starts_with(line, name))
		return NULL;
	const char *rest = line + strlen(name);
	if (*rest == ':')
		return rest + (rest[1] == ' ' ? 2 : 1);
	return *rest == '\0' ? rest : NULL;
}

static void
read_field(struct sse_reader *reader, const char *line, size_t length)
{
	struct buf *field;
	const char *value;

	if ((value = sse_field(line, "data")) != NULL)
		field = &reader->data;
	else if ((value = sse_field(line, "event")) != NULL)
		field = &reader->name;
	else if ((value = sse_field(line, "id")) != NULL)
		field = &reader->id;
	else if ((value = sse_field(line, "retry")) != NULL)
		field = &reader->retry;
	else
		return;

	if (field != &reader->data)
		buf_truncate(field, 0);
	else if (reader->has_data)
		buf_putc(field, '\n');
	reader->has_data |= field == &reader->data;
	buf_append(field, value, (size_t)(line + length - value));
}

static void
forget_event(struct sse_reader *reader)
{
	buf_truncate(&reader->name, 0);
	buf_truncate(&reader->retry, 0);
	buf_truncate(&reader->data, 0);
	reader->has_data = reader->data.overflowed = reader->delivered = false;
}

bool
sse_next(struct sse_reader *reader, struct buf *input, size_t max_bytes)
{
	size_t length;

	reader->data.max = max_bytes;
	if (reader->delivered)
		forget_event(reader);
	for (const char *line; !reader->delivered &&
	     (line = sse_next_line(&reader->cursor, input, &length)) != NULL;) {
		if (length > 0)
			read_field(reader, line, length);
		else if (reader->has_data && !reader->data.overflowed)
			reader->delivered = true;
		else
			forget_event(reader);
	}
	return reader->delivered;
}

void
sse_clear(struct sse_reader *reader)
{
	buf_free(&reader->name);
	buf_free(&reader->data);
	buf_free(&reader->id);
	buf_free(&reader->retry);
	*reader = (struct sse_reader){ 0 };
}
