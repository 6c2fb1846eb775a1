#include "lib/http/framing.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

/* What each chunk may take for its size and line ends, without that counting towards the limit. */
#define CHUNK_OVERHEAD_BYTES 20

#define ENCODING_HEADER "transfer-encoding:"

static void
take_size_line(struct http_framing *framing)
{
	char *end;
	long long size = strtoll(framing->line, &end, 16);
	bool is_cut = end == framing->line + sizeof(framing->line) - 1;

	if (end == framing->line || size < 0 || is_cut || strchr(" ;\r", *end) == NULL) {
		framing->state = FRAMING_REFUSED;
	} else if (size == 0) {
		framing->state = FRAMING_TRAILER;
	} else {
		framing->data_left = (uint64_t)size;
		framing->used_bytes -= MIN(framing->used_bytes, CHUNK_OVERHEAD_BYTES);
	}
}

static void
take_line(struct http_framing *framing)
{
	const char *line = framing->line;
	bool is_blank = framing->line_length == 0 || (framing->line_length == 1 && line[0] == '\r');

	framing->line[MIN(framing->line_length, sizeof(framing->line) - 1)] = '\0';
	framing->line_length = 0;
	/* evhttp would take a line that starts with a NUL for a blank one. */
	if (!is_blank && line[0] == '\0')
		framing->state = FRAMING_REFUSED;
	else if (framing->state == FRAMING_CHUNKS && !is_blank)
		take_size_line(framing);
	else if (framing->state == FRAMING_HEAD && !is_blank)
		framing->is_chunked |=
		    strncasecmp(line, ENCODING_HEADER, strlen(ENCODING_HEADER)) == 0;
	else if (framing->state == FRAMING_HEAD)
		framing->state = framing->is_chunked ? FRAMING_CHUNKS : FRAMING_DONE;
	else if (framing->state == FRAMING_TRAILER && is_blank)
		framing->state = FRAMING_DONE;
}

/* Returns how many bytes belong to the present line. */
static size_t
read_line(struct http_framing *framing, char *bytes, size_t length)
{
	const char *end = memchr(bytes, '\n', length);
	size_t count = end != NULL ? (size_t)(end - bytes) : length, taken = count + (end != NULL);
	char *extension = framing->state == FRAMING_CHUNKS ? memchr(bytes, ';', count) : NULL;

	if (framing->line_length < sizeof(framing->line))
		memcpy(framing->line + framing->line_length, bytes,
		    MIN(count, sizeof(framing->line) - framing->line_length));
	/* Some versions of evhttp take another encoding for a plain body, which must stay whole. */
	if (extension != NULL && isxdigit((unsigned char)framing->line[0]))
		*extension = ' ';
	framing->line_length += count;
	framing->used_bytes += taken;
	if (framing->used_bytes > HTTP_MAX_HEADER_BYTES)
		framing->state = FRAMING_REFUSED;
	else if (end != NULL)
		take_line(framing);
	return taken;
}

void
http_framing_feed(struct http_framing *framing, char *bytes, size_t length)
{
	for (size_t at = 0; at < length && framing->state < FRAMING_DONE;) {
		size_t data = (size_t)MIN(framing->data_left, length - at);

		framing->data_left -= data;
		at += data > 0 ? data : read_line(framing, bytes + at, length - at);
	}
}
