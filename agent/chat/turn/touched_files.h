/* Which changes are known to be a turn's own, going by the results of its calls. */
#ifndef AGENT_CHAT_TURN_TOUCHED_FILES_H
#define AGENT_CHAT_TURN_TOUCHED_FILES_H

#include "agent/agent.h"

/* For the chat's latest turn, the new `claims` of changes.h. */
json_t *claims_gather(struct agent *agent, const char *chat_id) NEVER_NULL;

#endif
