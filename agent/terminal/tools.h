/* The terminal_* tools and operator's actions. */
#ifndef AGENT_TERMINAL_TOOLS_H
#define AGENT_TERMINAL_TOOLS_H

#include "agent/part.h"

extern const struct agent_part terminal_part;

#endif
