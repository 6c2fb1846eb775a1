/* The slash commands that change what the model sees. */
#ifndef AGENT_CHAT_SLASH_CONTEXT_H
#define AGENT_CHAT_SLASH_CONTEXT_H

#include "agent/chat/slash/slash.h"

void slash_clear(struct slash *call);
void slash_compact(struct slash *call);
void slash_file(struct slash *call);

/* Moves the files that /file has chosen to a message's attachments. */
void slash_file_attach(struct chat *chat, struct message *message);

#endif
