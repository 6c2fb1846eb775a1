/* The handler of agent_execute_command. */
#ifndef AGENT_TOOLS_COMMAND_H
#define AGENT_TOOLS_COMMAND_H

#include "agent/job.h"

void command_execute(struct agent *agent, struct job *job, const json_t *arguments);

#endif
