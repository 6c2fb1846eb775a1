/* From bytes to JSON-RPC messages: one to a line, as on a pipe, or one to an event or a body. */
#ifndef PROTOCOL_MCP_FRAMING_H
#define PROTOCOL_MCP_FRAMING_H

#include "lib/buf.h"
#include "lib/format/json.h"

#define MCP_MESSAGE_MAX_BYTES MIB(16)

/* Start from { 0 }. */
struct mcp_lines {
	struct buf input;
	size_t start;   /* of the first line that has not been handed out */
	size_t scanned; /* up to here the input holds no further line end */
	bool skipping;  /* the rest of a line that was too long */
};

enum mcp_line {
	MCP_LINE_NONE, /* more input is needed */
	MCP_LINE_READY,
	MCP_LINE_TOO_LONG, /* reported once, and the line is dropped */
};

/* Take all lines before feeding more. A line is borrowed until the next call, and never blank. */
void mcp_lines_feed(struct mcp_lines *lines, const char *bytes, size_t length);
enum mcp_line mcp_lines_next(
    struct mcp_lines *lines, size_t max_bytes, const char **line, size_t *length);
void mcp_lines_clear(struct mcp_lines *lines);

/*
 * A server's text as a new array of messages, with a batch taken apart; NULL if it holds anything
 * else. It is read with json_parse_lenient(), so that a cut character does not cost a result.
 */
json_t *mcp_parse_messages(const char *bytes, size_t length);

/* Whether a text that gave no messages is past JSON_MAX_VALUES, which `why` then says. */
bool mcp_is_crowded(const char *bytes, size_t length, struct error *why);

#endif
