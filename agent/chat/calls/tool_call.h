/*
 * One tool call of a turn, with its events: narrowed by the profiles, preceded by the snapshot for
 * /undo, sent through the gate, and rendered for the model.
 *
 * `done` never runs inside tool_call_start() or after tool_call_cancel(), and the call is freed
 * when it is entered.
 */
#ifndef AGENT_CHAT_CALLS_TOOL_CALL_H
#define AGENT_CHAT_CALLS_TOOL_CALL_H

#include "agent/chat/prompt/conversation.h"
#include "agent/link/hub_call.h"

struct tool_call;

struct tool_call_request {
	const char *call_id; /* NULL for a call that the model did not make */
	const char *tool;
	json_t *arguments;
	const char *suffix; /* added to the output; may be NULL */
	size_t output_max;  /* 0: the conversation's */
};

/* `output` is what the model reads. */
typedef void tool_call_done(const struct hub_call_outcome *outcome, const char *output, void *arg);

struct tool_call *tool_call_start(struct conversation *conv,
    const struct tool_call_request *request, tool_call_done *done, void *arg);

/* Judges it again by the conversation's profiles, unless it runs already. Harmless on NULL. */
void tool_call_review(struct tool_call *call);

/* Records the call as stopped. Harmless on NULL. */
void tool_call_cancel(struct tool_call *call);

/* The two events, for calls that the chat answers by itself. With `err`, `output` is appended. */
void tool_call_emit_start(
    struct conversation *conv, const char *call_id, const char *tool, json_t *arguments);
void tool_call_emit_result(struct conversation *conv, const char *call_id, const char *tool,
    const char *output, const struct error *err);

#endif
