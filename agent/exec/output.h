/* A command's output on its way to `signalbox exec`, with its secrets masked if the call says so.
 */
#ifndef AGENT_EXEC_OUTPUT_H
#define AGENT_EXEC_OUTPUT_H

#include "agent/exec/connection.h"

/* The connection must outlive it. */
struct exec_output *exec_output_new(
    struct agent *agent, struct exec_connection *connection, bool is_masked) NEVER_NULL;
void exec_output_free(struct exec_output *output);

void exec_output_add(
    struct exec_output *output, enum channel_stream stream, const char *bytes, size_t length);

/* Sends what is held back, and then `note`, which may be NULL, with what a client's model needs. */
void exec_output_finish(struct exec_output *output, const char *note);

#endif
