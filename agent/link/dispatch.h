/* What the agent does with a request from the hub (protocol/link.h), whatever carried it. */
#ifndef AGENT_LINK_DISPATCH_H
#define AGENT_LINK_DISPATCH_H

#include "agent/job.h"

/* Starts a new job as a request to a route such as LINK_EXECUTE. It may end at once. */
void link_dispatch(struct agent *agent, const char *route, struct job *job);

#endif
