/* The slash command /goal. */
#ifndef AGENT_CHAT_SLASH_GOAL_H
#define AGENT_CHAT_SLASH_GOAL_H

#include "agent/chat/slash/slash.h"

void slash_goal(struct slash *call);

#endif
