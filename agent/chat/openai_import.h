/* Chats with OpenAI's clients, which hold no chat id, and send the whole conversation each time. */
#ifndef AGENT_CHAT_OPENAI_IMPORT_H
#define AGENT_CHAT_OPENAI_IMPORT_H

#include "agent/chat/state/chat.h"

/*
 * `history` is the [{role, text}] before the message. Returns the caller's chat that has come to
 * just that point, with all its tool calls, or else a new one that begins with it.
 */
struct chat *openai_import_chat(
    struct agent *agent, const json_t *history, const struct message *message, struct error *err);

#endif
