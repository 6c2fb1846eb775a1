/* Any bytes, cut anywhere, must give the same lines, and only messages that can be sent on. */
#include <stdint.h>
#include <string.h>

#include "lib/http/sse.h"
#include "protocol/mcp/framing.h"
#include "protocol/mcp/http.h"

#define MAX_BYTES 512

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
check_messages(const char *text, size_t length)
{
	json_t *messages = mcp_parse_messages(text, length), *message;
	size_t index;

	json_array_foreach(messages, index, message) {
		char *line = json_format(message);
		json_t *again = mcp_parse_messages(line, strlen(line));

		if (strchr(line, '\n') != NULL || !json_equal(json_array_get(again, 0), message))
			abort();
		json_decref(mcp_stateless_headers(message, json_object_get(message, "schema")));
		json_decref(again);
		free(line);
	}
	json_decref(messages);
}

static void
read_lines(const char *data, size_t size, size_t step, struct buf *seen)
{
	struct mcp_lines lines = { 0 };
	const char *line;
	size_t length;

	for (size_t at = 0; at <= size; at += step) {
		mcp_lines_feed(&lines, data + at, size - at < step ? size - at : step);
		if (at + step > size)
			mcp_lines_feed(&lines, "\n", 1);
		for (enum mcp_line kind;
		     (kind = mcp_lines_next(&lines, MAX_BYTES, &line, &length)) != MCP_LINE_NONE;) {
			if (kind == MCP_LINE_READY) {
				buf_append(seen, line, length);
				check_messages(line, length);
			}
			buf_putc(seen, '\n');
		}
	}
	mcp_lines_clear(&lines);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buf whole = { 0 }, pieces = { 0 }, input = { 0 };
	struct sse_reader event = { 0 };

	read_lines((const char *)data, size, size + 1, &whole);
	read_lines((const char *)data, size, 1 + size % 7, &pieces);
	if (whole.length != pieces.length ||
	    memcmp(buf_text(&whole), buf_text(&pieces), whole.length) != 0)
		abort();
	buf_append(&input, data, size);
	while (sse_next(&event, &input, MAX_BYTES))
		check_messages(buf_text(&event.data), event.data.length);
	sse_clear(&event);
	buf_free(&input);
	buf_free(&whole);
	buf_free(&pieces);
	return 0;
}
