/* Which changes are known to be a turn's own, going by the results of its calls. */
#ifndef AGENT_CHAT_TURN_TOUCHED_FILES_H
#define AGENT_CHAT_TURN_TOUCHED_FILES_H

#include "agent/chat/state/chat.h"

/* For the chat's latest turn, the new `touched` of agent/undo/changes.h. */
json_t *touched_files_gather(struct chat *chat) NEVER_NULL;

#endif
