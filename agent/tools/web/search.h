/* The handler of agent_web_search. */
#ifndef AGENT_TOOLS_WEB_SEARCH_H
#define AGENT_TOOLS_WEB_SEARCH_H

#include "agent/job.h"

void web_search_run(struct agent *agent, struct job *job, const json_t *arguments);

#endif
