/* The slash commands /model and /effort. */
#ifndef AGENT_CHAT_SLASH_MODEL_H
#define AGENT_CHAT_SLASH_MODEL_H

#include "agent/chat/slash/slash.h"

void slash_model(struct slash *call);
void slash_effort(struct slash *call);

#endif
