#include "lib/http/sse.h"

#include <string.h>

static bool
is_field(const char *line, size_t length, const char *name)
{
	return length == strlen(name) && memcmp(line, name, length) == 0;
}

static void
read_field(struct sse_reader *reader, const char *line, size_t length, size_t max_bytes)
{
	const char *colon = memchr(line, ':', length);
	size_t name_length = colon != NULL ? (size_t)(colon - line) : length;
	size_t at = colon != NULL ? name_length + 1 : length;
	struct buf *field = NULL;

	if (at < length && line[at] == ' ')
		at++;
	if (is_field(line, name_length, "data") && reader->data.length <= max_bytes) {
		if (reader->has_data)
			buf_putc(&reader->data, '\n');
		buf_append(&reader->data, line + at, length - at);
		reader->has_data = true;
	} else if (is_field(line, name_length, "event")) {
		field = &reader->name;
	} else if (is_field(line, name_length, "id")) {
		field = &reader->id;
	} else if (is_field(line, name_length, "retry")) {
		field = &reader->retry;
	}
	if (field != NULL) {
		buf_truncate(field, 0);
		buf_append(field, line + at, length - at);
	}
}

static void
forget_event(struct sse_reader *reader)
{
	buf_truncate(&reader->name, 0);
	buf_truncate(&reader->retry, 0);
	buf_truncate(&reader->data, 0);
	reader->has_data = reader->delivered = false;
}

bool
sse_next(struct sse_reader *reader, struct buf *input, size_t max_bytes)
{
	size_t start = 0, at = reader->scanned;

	if (reader->delivered)
		forget_event(reader);
	for (; at < input->length && !reader->delivered; at++) {
		char byte = input->data[at];
		bool ends_crlf = reader->after_cr && byte == '\n';

		reader->after_cr = byte == '\r';
		if (byte != '\r' && byte != '\n')
			continue;
		if (!reader->past_first_line && at >= 3 &&
		    memcmp(input->data, "\xef\xbb\xbf", 3) == 0)
			start = 3;
		reader->past_first_line = true;
		if (at > start)
			read_field(reader, input->data + start, at - start, max_bytes);
		else if (!ends_crlf && reader->has_data && reader->data.length <= max_bytes)
			reader->delivered = true;
		else if (!ends_crlf)
			forget_event(reader);
		start = at + 1;
	}
	buf_consume(input, start);
	reader->scanned = at - start;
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
