/* The agent's half of agent_search; protocol/tools/files.h says what is left to the hub. */
#ifndef AGENT_TOOLS_FILES_SEARCH_H
#define AGENT_TOOLS_FILES_SEARCH_H

#include "agent/part.h"

extern const struct agent_part search_part;

#endif
