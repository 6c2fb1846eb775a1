/* A tool's result as the model reads it: plain text where that is shorter and clearer than JSON. */
#ifndef AGENT_CHAT_CALLS_RENDER_H
#define AGENT_CHAT_CALLS_RENDER_H

#include "lib/buf.h"
#include "lib/format/json.h"

/* Appends little more than `max` bytes, without NUL. */
void results_render(const char *tool, const json_t *result, size_t max, struct buf *out);

#endif
