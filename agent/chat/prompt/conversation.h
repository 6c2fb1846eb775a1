/* One conversation with a model: a chat's own, or that of a subagent within it. */
#ifndef AGENT_CHAT_PROMPT_CONVERSATION_H
#define AGENT_CHAT_PROMPT_CONVERSATION_H

#include "agent/chat/prompt/context.h"
#include "agent/chat/state/chat.h"

/* What all the calls of a turn share, its subagents' too. */
struct turn_state {
	struct authority authority;
	bool must_end; /* the failure of a call ends the turn, even from within a subagent */
	json_t *work;  /* a set: the digests of the calls made so far, with their results */
	char *note;    /* for the model, at the next step */
	struct buf reply_notes; /* follow the reply, for a client that reads no events */
	bool did_new_work;      /* `work` has grown in this round of a goal */
};

struct conversation {
	struct chat *chat;
	struct turn_state *turn; /* borrowed; NULL outside a turn */
	struct context *context;
	char *task;       /* a subagent's: the id of the call that started it */
	json_t *profiles; /* each of them narrows every call */
	json_t *tools;    /* as offered to the model */
	size_t context_length;
	size_t fixed_bytes; /* of the system prompt and the tools */
};

/* The chat's own, with its stored context. On success, clear it with conversation_clear(). */
int conversation_load(struct conversation *conv, struct chat *chat, struct error *err);
void conversation_clear(struct conversation *conv);

/* Adds a profile, unless it has that one. */
void conversation_narrow(struct conversation *conv, json_t *profile);

/* Stores an event, and shows it to the model if it is of such a type. */
void conversation_emit(struct conversation *conv, const char *type, json_t *fields_take);

/* Says something to the model that the person need not see. */
void conversation_nudge(struct conversation *conv, const char *text);

size_t conversation_tokens(const struct conversation *conv);

/* Updates the meter: `counts_take` holds the server's `used`, or is NULL for our estimate. */
void conversation_meter(struct conversation *conv, json_t *counts_take);

/* How many bytes one tool result may take. */
size_t conversation_output_max(const struct conversation *conv);

#endif
