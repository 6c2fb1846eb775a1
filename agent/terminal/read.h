/* Answers a job with a terminal's output and state, as terminal_read describes them. */
#ifndef AGENT_TERMINAL_READ_H
#define AGENT_TERMINAL_READ_H

#include "agent/job.h"
#include "agent/terminal/terminal.h"

#define READ_DEFAULT_BYTES KIB(24)

/* From the offset `since` on. Of the arguments it takes wait, until, screen and max_bytes. */
void read_answer(
    struct terminal *terminal, struct job *job, uint64_t since, const json_t *arguments);

/* The same after input: it also answers once the program waits for more. */
void read_until_prompt(
    struct terminal *terminal, struct job *job, uint64_t since, const json_t *arguments);

/* "idle", "running", "waiting" or "exited" */
const char *read_state(const struct terminal *terminal);

#endif
