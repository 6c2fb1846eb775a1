/* The slash commands /model and /effort. */
#ifndef AGENT_CHAT_SLASH_MODEL_H
#define AGENT_CHAT_SLASH_MODEL_H

#include "agent/chat/slash/slash.h"

void slash_model(struct agent *agent, struct slash *call, const char *arguments);
void slash_effort(struct agent *agent, struct slash *call, const char *arguments);

#endif
