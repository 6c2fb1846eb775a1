/* Standard input and output as lines, on a loop, be they pipes, files or a terminal. */
#ifndef CLI_STDIO_LINES_H
#define CLI_STDIO_LINES_H

#include "lib/format/json.h"

struct event_base;
struct mcp_pipe;

/* `line` gets NULL for one that is too long. `ended` runs once, when the input has ended. */
struct mcp_pipe *mcp_pipe_new(struct event_base *base,
    void (*line)(const char *text, size_t length, void *arg), void (*ended)(void *arg), void *arg);

/* Writes what is still queued, for as long as the reader keeps taking it. */
void mcp_pipe_free(struct mcp_pipe *pipe);

void mcp_pipe_send(struct mcp_pipe *pipe, json_t *message_take);

#endif
