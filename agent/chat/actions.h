/* The chat as a part of the agent: what the hub relays to it (protocol/chat.h). */
#ifndef AGENT_CHAT_ACTIONS_H
#define AGENT_CHAT_ACTIONS_H

#include "agent/part.h"

extern const struct agent_part chat_part;

#endif
