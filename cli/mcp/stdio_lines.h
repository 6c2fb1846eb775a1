/* Standard input and output as lines, on a loop, be they pipes, files or a terminal. */
#ifndef CLI_MCP_STDIO_LINES_H
#define CLI_MCP_STDIO_LINES_H

#include "lib/format/json.h"

struct event_base;
struct stdio_lines;

/* `line` gets NULL for one that is too long. `ended` runs once, when the input has ended. */
struct stdio_lines *stdio_lines_new(struct event_base *base,
    void (*line)(const char *text, size_t length, void *arg), void (*ended)(void *arg), void *arg);

/* Writes what is still queued, for as long as the reader keeps taking it. */
void stdio_lines_free(struct stdio_lines *stdio);

void stdio_lines_send(struct stdio_lines *stdio, json_t *message_take);

#endif
