/* The slash command /undo. */
#ifndef AGENT_CHAT_UNDO_COMMAND_H
#define AGENT_CHAT_UNDO_COMMAND_H

#include "agent/chat/slash.h"

void undo_command(struct agent *agent, struct slash *call, const char *arguments);

#endif
