/*
 * The folder that an agent serves. Its path may come to lead nowhere, or to another folder, while
 * terminals and the sandbox's rules stay with the first one. So no work begins until it is back.
 */
#ifndef AGENT_ROOT_H
#define AGENT_ROOT_H

#include "agent/agent.h"

/* Takes note of the folder at `agent->root`. `changed` fires when a check finds it gone or back. */
int root_watch_start(struct agent *agent, void (*changed)(struct agent *agent), struct error *err);
void root_watch_stop(struct agent *agent);

/* Fails if the folder is gone. Calls, heartbeats and the agent's file watch check; nothing polls.
 */
int root_check(struct agent *agent, struct error *err);

#endif
