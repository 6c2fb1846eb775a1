/* The slash commands that change what the model sees. */
#ifndef AGENT_CHAT_SLASH_CONTEXT_H
#define AGENT_CHAT_SLASH_CONTEXT_H

#include "agent/chat/slash/slash.h"

void slash_clear(struct agent *agent, struct slash *call, const char *arguments);
void slash_compact(struct agent *agent, struct slash *call, const char *arguments);
void slash_file(struct agent *agent, struct slash *call, const char *arguments);

/* Moves the files that /file has chosen to a message's attachments. */
void slash_file_attach(struct chat *chat, struct message *message);

#endif
