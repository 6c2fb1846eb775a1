/*
 * One tool call of a turn, with its events: narrowed by the roles, preceded by the snapshot for
 * /undo, sent through the gate, and put into words.
 *
 * `done` never runs inside invoke_start() or after invoke_cancel(), and the invocation dies when it
 * is entered.
 */
#ifndef AGENT_CHAT_CALLS_CALL_H
#define AGENT_CHAT_CALLS_CALL_H

#include "agent/chat/turn/conversation.h"
#include "agent/link/hub_call.h"

struct invocation;

struct invoke_request {
	const char *call_id; /* NULL for a call that the model did not make */
	const char *tool;
	json_t *arguments;
	const char *remark; /* added to the output; may be NULL */
	size_t output_max;  /* 0: the scope's */
};

/* `output` is what the model reads. */
typedef void invoke_done(const struct gate_ending *ending, const char *output, void *arg);

struct invocation *invoke_start(
    struct scope *scope, const struct invoke_request *request, invoke_done *done, void *arg);

/* Records the call as stopped. Harmless on NULL. */
void invoke_cancel(struct invocation *invocation);

/* The two events, for calls that the chat answers by itself. With `err`, `output` is appended. */
void invoke_announce(struct scope *scope, const char *call_id, const char *tool, json_t *arguments);
void invoke_conclude(struct scope *scope, const char *call_id, const char *tool, const char *output,
    const struct error *err);

#endif
