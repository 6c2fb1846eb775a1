/* terminal_exec: waits until the shell is free, checks the facts, and submits the command. */
#ifndef AGENT_TERMINAL_EXEC_H
#define AGENT_TERMINAL_EXEC_H

#include "agent/job.h"

void exec_run(struct agent *agent, struct job *job, const json_t *arguments);

#endif
