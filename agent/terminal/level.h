/* Whether a terminal and its present line are contained, and what was refused to them. */
#ifndef AGENT_TERMINAL_LEVEL_H
#define AGENT_TERMINAL_LEVEL_H

#include "agent/terminal/terminal.h"

/* `call` is the hub's message. Closing is harmless if opening failed. */
int level_open(struct terminal *terminal, const json_t *call, struct error *err);
void level_close(struct terminal *terminal);

/* For a shell or line that is about to start, not contained. The terminal keeps it. Or NULL. */
struct write_watch *level_renew_watch(struct terminal *terminal);

/* Fails for a line that is to be contained, in a terminal that is not. */
int level_check_line(const struct terminal *terminal, const json_t *call, struct error *err);

/* What the start-up files could not write is not the first line's doing. */
void level_end_startup(struct terminal *terminal);

/* The second once the terminal has the line's exit code. */
void level_begin_line(struct terminal *terminal, const json_t *call, const char *command);
void level_end_line(struct terminal *terminal);

/* Whether the running program has more rights than the terminal. */
bool level_runs_wider(const struct terminal *terminal);

/* Whether a connection waits for the operator, unless a wider program has the terminal. */
bool level_is_held(const struct terminal *terminal);

/* For a reading that shows `output`: a new string, or NULL. */
char *level_note(struct terminal *terminal, const struct buf *output);

#endif
