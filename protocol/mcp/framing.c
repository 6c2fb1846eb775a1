#include "protocol/mcp/framing.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"
#include "protocol/mcp/message.h"

#define ESCAPE_LENGTH (sizeof("\\ud800") - 1)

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
	if (lines->start > 0)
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

/* Whether a string starts with \uD?xx, where ? is one of `digits`. */
static bool
is_surrogate(const char *text, const char *digits)
{
	return text[0] == '\\' && text[1] == 'u' && (text[2] == 'd' || text[2] == 'D') &&
	    text[3] != '\0' && strchr(digits, text[3]) != NULL &&
	    isxdigit((unsigned char)text[4]) && isxdigit((unsigned char)text[5]);
}

/* JavaScript leaves these wherever it cuts a string in the middle of an emoji. */
static void
replace_lone_surrogates(char *text)
{
	while ((text = strchr(text, '\\')) != NULL && text[1] != '\0') {
		if (is_surrogate(text, "89abAB") &&
		    is_surrogate(text + ESCAPE_LENGTH, "cdefCDEF")) {
			text += 2 * ESCAPE_LENGTH;
			continue;
		}
		if (is_surrogate(text, "89abcdefABCDEF"))
			memcpy(text, "\\ufffd", ESCAPE_LENGTH);
		text += 2;
	}
}

static json_t *
parse_repaired(const char *bytes, size_t length)
{
	struct buf text = { 0 };
	json_error_t why;

	utf8_repair(&text, bytes, length);
	if (text.data == NULL)
		return NULL;
	replace_lone_surrogates(text.data);
	json_t *value = json_loadb(text.data, text.length, JSON_ALLOW_NUL, &why);
	if (value == NULL && json_error_code(&why) == json_error_numeric_overflow)
		value = json_loadb(
		    text.data, text.length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &why);
	buf_free(&text);
	return value;
}

json_t *
mcp_parse_messages(const char *bytes, size_t length)
{
	struct error ignored;
	json_t *value = json_parse(bytes, length, &ignored);

	if (value == NULL && (value = parse_repaired(bytes, length)) == NULL)
		return NULL;
	json_t *messages = json_is_array(value) ? value : json_build("[o]", value);
	bool valid = json_array_size(messages) > 0;

	for (size_t i = 0; i < json_array_size(messages); i++)
		valid &= rpc_kind_of(json_array_get(messages, i)) != RPC_INVALID;
	if (valid)
		return messages;
	json_decref(messages);
	return NULL;
}
