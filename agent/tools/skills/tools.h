/* The handlers of agent_list_skills and agent_run_skill. */
#ifndef AGENT_TOOLS_SKILLS_TOOLS_H
#define AGENT_TOOLS_SKILLS_TOOLS_H

#include "agent/part.h"

extern const struct agent_part skills_part;

#endif
