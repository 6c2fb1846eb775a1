/* One conversation with a model: a chat's own, or that of a subagent within it. */
#ifndef AGENT_CHAT_TURN_CONVERSATION_H
#define AGENT_CHAT_TURN_CONVERSATION_H

#include "agent/chat/chat.h"
#include "agent/chat/prompt/context.h"

struct scope {
	struct chat *chat;
	struct context *context;
	char *task;    /* a subagent's: the id of the call that started it */
	json_t *roles; /* each of them narrows every call */
	json_t *tools; /* as offered to the model */
	size_t context_length;
	size_t fixed_bytes; /* of the system prompt and the tools */
};

/* The chat's own, with its stored context. On success, clear it with scope_clear(). */
int scope_load(struct scope *scope, struct chat *chat, struct error *err);
void scope_clear(struct scope *scope);

/* Stores an event, and shows it to the model if it is of such a type. */
void scope_emit(struct scope *scope, const char *type, json_t *fields_take);

/* Says something to the model that the person need not see. */
void scope_nudge(struct scope *scope, const char *text);

size_t scope_tokens(const struct scope *scope);

/* Updates the meter: `counts_take` holds the server's `used`, or is NULL for our estimate. */
void scope_meter(struct scope *scope, json_t *counts_take);

/* How many bytes one tool result may take. */
size_t scope_output_max(const struct scope *scope);

#endif
