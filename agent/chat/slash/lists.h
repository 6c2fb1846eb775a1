/* The slash commands that show what the workspace offers. */
#ifndef AGENT_CHAT_SLASH_LISTS_H
#define AGENT_CHAT_SLASH_LISTS_H

#include "agent/chat/slash/slash.h"

void slash_agents(struct agent *agent, struct slash *call, const char *arguments);
void slash_help(struct agent *agent, struct slash *call, const char *arguments);
void slash_mcp(struct agent *agent, struct slash *call, const char *arguments);
void slash_skills(struct agent *agent, struct slash *call, const char *arguments);

#endif
