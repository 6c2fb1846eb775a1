/* terminal_exec: waits for the shell's prompt, checks the facts and the deadline, and submits the
 * command. */
#ifndef AGENT_TERMINAL_EXEC_H
#define AGENT_TERMINAL_EXEC_H

#include "agent/job.h"
#include "agent/terminal/terminal.h"

void exec_answer(struct terminal *terminal, struct job *job, const json_t *arguments);

#endif
