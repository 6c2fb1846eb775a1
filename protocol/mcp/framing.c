#include "protocol/mcp/framing.h"

#include <ctype.h>
#include <string.h>

#include "protocol/mcp/message.h"

void
mcp_lines_feed(struct mcp_lines *lines, const char *bytes, size_t length)
{
	buf_append(&lines->input, bytes, length);
}

static bool
is_blank(const char *bytes, size_t length)
{
	while (length > 0 && isspace((unsigned char)bytes[length - 1]))
		length--;
	return length == 0;
}

/* Keeps only the unfinished line, and not even that if it is too long. */
static enum mcp_line
await_input(struct mcp_lines *lines, size_t max_bytes)
{
	buf_consume(&lines->input, lines->start);
	bool overflows = !lines->skipping && lines->input.length > max_bytes;

	lines->skipping |= overflows;
	if (lines->skipping || lines->input.length == 0)
		buf_free(&lines->input);
	lines->start = 0;
	lines->scanned = lines->input.length;
	return overflows ? MCP_LINE_TOO_LONG : MCP_LINE_NONE;
}

enum mcp_line
mcp_lines_next(struct mcp_lines *lines, size_t max_bytes, const char **line, size_t *length)
{
	for (;;) {
		const char *input = buf_text(&lines->input);
		const char *end =
		    memchr(input + lines->scanned, '\n', lines->input.length - lines->scanned);

		if (end == NULL)
			return await_input(lines, max_bytes);
		*line = input + lines->start;
		*length = (size_t)(end - *line);
		lines->start = lines->scanned = (size_t)(end - input) + 1;
		if (lines->skipping)
			lines->skipping = false;
		else if (*length > max_bytes)
			return MCP_LINE_TOO_LONG;
		else if (!is_blank(*line, *length))
			return MCP_LINE_READY;
	}
}

void
mcp_lines_clear(struct mcp_lines *lines)
{
	buf_free(&lines->input);
	*lines = (struct mcp_lines){ 0 };
}

json_t *
mcp_parse_messages(const char *bytes, size_t length)
{
	json_t *value = json_parse_lenient(bytes, length);
	json_t *messages = json_is_array(value) ? value : json_build("[o*]", value);
	bool valid = json_array_size(messages) > 0;

	for (size_t i = 0; i < json_array_size(messages); i++)
		valid &= rpc_kind_of(json_array_get(messages, i)) != RPC_INVALID;
	if (valid)
		return messages;
	json_decref(messages);
	return NULL;
}

bool
mcp_is_crowded(const char *bytes, size_t length, struct error *why)
{
	if (length <= JSON_MAX_VALUES)
		return false;
	char *text = xstrndup(bytes, length);
	bool is_crowded = json_count_values(text) > JSON_MAX_VALUES;

	free(text);
	if (is_crowded)
		error_set(why, ERR_TOO_LARGE,
		    "its message is too large: it holds more than %d values", JSON_MAX_VALUES);
	return is_crowded;
}
