/* The handler of agent_execute_command. */
#ifndef AGENT_TOOLS_COMMAND_H
#define AGENT_TOOLS_COMMAND_H

#include "agent/part.h"

extern const struct agent_part command_part;

#endif
