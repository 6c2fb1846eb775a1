/* The slash commands /undo and /redo. */
#ifndef AGENT_CHAT_SLASH_UNDO_H
#define AGENT_CHAT_SLASH_UNDO_H

#include "agent/chat/slash/slash.h"

void slash_undo(struct slash *call);
void slash_redo(struct slash *call);

#endif
