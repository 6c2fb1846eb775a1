#include "lib/http_reader.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "lib/text.h"

#define MAX_LENGTH 999999999999999ULL
#define SEPARATORS ", \t"

static enum http_reader_state
read_status(struct http_reader *reader, const char *line)
{
	if (!text_starts_with(line, "HTTP/1.") || !isdigit((unsigned char)line[7]) ||
	    line[8] != ' ')
		return HTTP_READER_MALFORMED;
	const char *code = line + 9;
	while (*code == ' ')
		code++;
	if (*code == '0' || strspn(code, "0123456789") != 3 || (code[3] != ' ' && code[3] != '\0'))
		return HTTP_READER_MALFORMED;
	reader->status = (int)strtol(code, NULL, 10);
	reader->reusable = line[7] != '0';
	reader->has_length = reader->chunked = false;
	return HTTP_READER_HEADERS;
}

/* What follows `name`, which ends with its colon; NULL if the line is another header. */
static const char *
value_of(const char *line, const char *name)
{
	size_t length = strlen(name);

	return strncasecmp(line, name, length) == 0 ? line + length + strspn(line + length, " \t")
						    : NULL;
}

/* These two read a list, since a proxy may join a repeated header into one. */
static bool
read_length(struct http_reader *reader, const char *value)
{
	for (char *end;; value = end + strspn(end, SEPARATORS)) {
		uint64_t length = strtoull(value, &end, 10);

		if (!isdigit((unsigned char)*value) || length > MAX_LENGTH ||
		    (reader->has_length && length != reader->remaining))
			return false;
		reader->has_length = true;
		reader->remaining = length;
		if (*end == '\0')
			return true;
	}
}

static bool
read_encodings(struct http_reader *reader, const char *value)
{
	for (size_t length; *(value += strspn(value, SEPARATORS)) != '\0'; value += length) {
		length = strcspn(value, SEPARATORS);
		if (length == strlen("chunked") && strncasecmp(value, "chunked", length) == 0)
			reader->chunked = true;
		else if (length != strlen("identity") ||
		    strncasecmp(value, "identity", length) != 0)
			return false;
	}
	return true;
}

static enum http_reader_state
read_header(struct http_reader *reader, const char *line, size_t length)
{
	const char *content_length = value_of(line, "content-length:");
	const char *encoding = value_of(line, "transfer-encoding:");
	const char *connection = value_of(line, "connection:");

	if ((content_length != NULL && !read_length(reader, content_length)) ||
	    (encoding != NULL && !read_encodings(reader, encoding)))
		return HTTP_READER_MALFORMED;
	if (connection != NULL && strcasestr(connection, "close") != NULL)
		reader->reusable = false;
	if (reader->status >= 200)
		reader->header(reader->arg, line, length);
	return HTTP_READER_HEADERS;
}

static enum http_reader_state
end_head(struct http_reader *reader)
{
	if (reader->status < 200)
		return HTTP_READER_STATUS;
	reader->head_done(reader->arg, reader->status);
	if (reader->answers_head || reader->status == 204 || reader->status == 304) {
		/* A body that is announced may still come, and pass for the next reply. */
		if (reader->chunked || (reader->has_length && reader->remaining > 0))
			reader->reusable = false;
		return HTTP_READER_DONE;
	}
	if (reader->chunked)
		return HTTP_READER_CHUNK_SIZE;
	if (reader->has_length)
		return reader->remaining > 0 ? HTTP_READER_BODY : HTTP_READER_DONE;
	reader->reusable = false;
	return HTTP_READER_BODY_UNTIL_CLOSE;
}

static enum http_reader_state
read_chunk_size(struct http_reader *reader, const char *line)
{
	size_t digits = strspn(line, "0123456789abcdefABCDEF");
	char next = line[digits + strspn(line + digits, " \t")];

	if (digits == 0 || (next != '\0' && next != ';'))
		return HTTP_READER_MALFORMED;
	reader->remaining = strtoull(line, NULL, 16);
	reader->framing_bytes = 0;
	return reader->remaining > 0 ? HTTP_READER_CHUNK : HTTP_READER_TRAILERS;
}

static enum http_reader_state
read_line(struct http_reader *reader, const char *line, size_t length)
{
	if (strlen(line) != length)
		return HTTP_READER_MALFORMED;
	switch (reader->state) {
	case HTTP_READER_STATUS:
		return length > 0 ? read_status(reader, line) : HTTP_READER_STATUS;
	case HTTP_READER_HEADERS:
		return length > 0 ? read_header(reader, line, length) : end_head(reader);
	case HTTP_READER_CHUNK_SIZE:
		return read_chunk_size(reader, line);
	case HTTP_READER_CHUNK_END:
		return length == 0 ? HTTP_READER_CHUNK_SIZE : HTTP_READER_MALFORMED;
	default:
		return length == 0 ? HTTP_READER_DONE : HTTP_READER_TRAILERS;
	}
}

/* These two return how many bytes they took. */
static size_t
take_line(struct http_reader *reader, const char *bytes, size_t length)
{
	const char *end = memchr(bytes, '\n', length);
	size_t taken = end != NULL ? (size_t)(end - bytes) + 1 : length;
	struct buf *line = &reader->line;

	reader->framing_bytes += taken;
	if (reader->framing_bytes > HTTP_READER_MAX_HEAD_BYTES) {
		reader->state = HTTP_READER_MALFORMED;
		return taken;
	}
	buf_append(line, bytes, taken);
	if (end == NULL)
		return taken;
	bool is_folded =
	    reader->state == HTTP_READER_HEADERS && (*line->data == ' ' || *line->data == '\t');
	while (line->length > 0 && isspace((unsigned char)line->data[line->length - 1]))
		buf_truncate(line, line->length - 1);
	if (!is_folded)
		reader->state = read_line(reader, line->data, line->length);
	buf_truncate(line, 0);
	return taken;
}

static size_t
take_body(struct http_reader *reader, const char *bytes, size_t length)
{
	if (reader->state != HTTP_READER_BODY_UNTIL_CLOSE) {
		length = length < reader->remaining ? length : (size_t)reader->remaining;
		reader->remaining -= length;
		if (reader->remaining == 0)
			reader->state = reader->chunked ? HTTP_READER_CHUNK_END : HTTP_READER_DONE;
	}
	reader->body(reader->arg, bytes, length);
	return length;
}

void
http_reader_feed(struct http_reader *reader, const char *bytes, size_t length)
{
	for (size_t at = 0; at < length && reader->state != HTTP_READER_MALFORMED;) {
		if (reader->state == HTTP_READER_DONE) {
			/* What follows would pass for the next request's reply. */
			reader->reusable = false;
			return;
		}
		bool in_body = reader->state == HTTP_READER_BODY ||
		    reader->state == HTTP_READER_BODY_UNTIL_CLOSE ||
		    reader->state == HTTP_READER_CHUNK;
		at += (in_body ? take_body : take_line)(reader, bytes + at, length - at);
	}
}

void
http_reader_end(struct http_reader *reader)
{
	if (reader->state == HTTP_READER_BODY_UNTIL_CLOSE)
		reader->state = HTTP_READER_DONE;
}

void
http_reader_clear(struct http_reader *reader)
{
	buf_free(&reader->line);
}
