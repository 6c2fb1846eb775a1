/*
 * A message that is sent again under its `request_id` runs once: its chat keeps the receipts of
 * the latest such messages, and a chat that one begins has an id made from it.
 */
#ifndef AGENT_CHAT_RECEIPTS_H
#define AGENT_CHAT_RECEIPTS_H

#include "agent/chat/state/chat.h"

/* The chat that this message begins. */
struct chat *receipts_new_chat(const struct message *message, struct error *err);

/* A new reference to the receipt that the message got before, or NULL. `chat_id` may be "". */
json_t *receipts_find(const char *chat_id, const struct message *message);

/* `key` is the message's `request_key`. */
void receipts_keep(struct chat *chat, const struct digest *key, json_t *receipt);

#endif
