/* The built-in slash commands. */
#ifndef AGENT_CHAT_SLASH_TABLE_H
#define AGENT_CHAT_SLASH_TABLE_H

#include "agent/chat/slash/slash.h"

/* Ends with { 0 }. */
extern const struct slash_command slash_commands[];

#endif
