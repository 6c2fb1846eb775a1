/* The handlers of the agent_memory_* tools. */
#ifndef AGENT_TOOLS_MEMORY_TOOLS_H
#define AGENT_TOOLS_MEMORY_TOOLS_H

#include "agent/part.h"

extern const struct agent_part memory_part;

#endif
