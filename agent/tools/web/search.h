/* The handler of agent_web_search. */
#ifndef AGENT_TOOLS_WEB_SEARCH_H
#define AGENT_TOOLS_WEB_SEARCH_H

#include "agent/part.h"

extern const struct agent_part web_search_part;

#endif
