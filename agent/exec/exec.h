/*
 * Runs a client's own command, for the `signalbox exec` that waits on the call's channel. It starts
 * as any command does, but its variables, input, output and signals are exec's.
 */
#ifndef AGENT_EXEC_EXEC_H
#define AGENT_EXEC_EXEC_H

#include "agent/part.h"

extern const struct agent_part exec_part;

/*
 * Ends the job, at once or later. `cwd` is a real path. `again` is the job's handler, which runs
 * again if the command's variables are not known yet.
 */
void exec_start(struct agent *agent, struct job *job, const char *cwd, const json_t *arguments,
    void (*again)(struct agent *agent, struct job *job, const json_t *arguments));

#endif
