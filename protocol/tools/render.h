/* A tool's result as a chat's model reads it: plain text where that is clearer than JSON. */
#ifndef PROTOCOL_TOOLS_RENDER_H
#define PROTOCOL_TOOLS_RENDER_H

#include "protocol/tools/tool.h"

/* Appends little more than `max` bytes, without NUL. */
void render_result(const struct tool *tool, const json_t *result, size_t max, struct buf *out);

/* For a tool's own `render`. Each appends. */
void render_string(struct buf *out, const json_t *string); /* with \0 for NUL */
void render_start_line(struct buf *out); /* a newline, unless a line has just begun */
void render_json(const json_t *result, struct buf *out); /* without what is only for people */
void render_note(const json_t *result, struct buf *out); /* the result's `note`, if any */

#endif
