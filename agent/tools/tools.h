/* The agent_* tools, as the rest of the agent sees them. */
#ifndef AGENT_TOOLS_TOOLS_H
#define AGENT_TOOLS_TOOLS_H

#include "agent/part.h"

extern const struct agent_part tools_part;

#endif
