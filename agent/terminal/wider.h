/*
 * The lines that run sandboxed in a contained terminal. Each has a fresh bash, which inherits
 * nothing that contained commands could have set, and a PTY that none of them has open.
 */
#ifndef AGENT_TERMINAL_WIDER_H
#define AGENT_TERMINAL_WIDER_H

#include "agent/terminal/terminal.h"
#include "lib/os/process.h"

/* The callbacks get the terminal. `output` also brings that of what a line has left running. */
struct wider *wider_new(struct terminal *terminal,
    void (*output)(void *arg, enum process_stream stream, const char *bytes, size_t length),
    void (*exited)(void *arg, int exit_code)) NEVER_NULL;
void wider_free(struct wider *wider);

/* In the terminal's folder, while none runs. `call` is the hub's message. */
int wider_start(struct wider *wider, const json_t *call, const char *command, struct error *err);

/* The line that runs now, or NULL. */
struct process *wider_running(const struct wider *wider);

void wider_pause_output(struct wider *wider, bool paused);

/* Ends all that they started, and tells whether any of it is still there. */
bool wider_end_all(struct wider *wider);

#endif
