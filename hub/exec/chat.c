#include "hub/exec/chat.h"

#include "hub/workspace/chat_stream.h"
#include "lib/clock.h"

#define PROGRESS_GAP_S 1

struct chat_tool {
	struct chat_watch *watch;
	double reported_s;
	const struct chat_tool_listener *listener;
	void *arg;
};

void
chat_tool_cancel(struct chat_tool *call)
{
	if (call != NULL)
		chat_watch_cancel(call->watch);
	free(call);
}

/* An MCP client that hears of progress keeps waiting, and a local model is slow. */
static void
on_event(json_t *event, void *arg)
{
	struct chat_tool *call = arg;
	const char *tool = json_get_text(event, "tool");

	if (clock_steady_s() - call->reported_s < PROGRESS_GAP_S)
		return;

	json_t *report =
	    json_build("{s:s}", "message", tool != NULL ? tool : "The model is at work.");
	call->reported_s = clock_steady_s();
	call->listener->progress(report, call->arg);
	json_decref(report);
}

static void
on_ended(json_t *answer, const struct error *err, void *arg)
{
	struct chat_tool *call = arg;
	const char *id = json_get_text(answer, "chat_id");
	struct forward_reply reply = { .ending = FORWARD_ANSWERED };

	if (err == NULL) {
		reply.body = json_build("{s:{s:s, s:s}}", "result", "chat_id", id, "reply",
		    json_get_text(answer, "reply"));
	} else {
		reply.ending = err->code == ERR_OUTCOME_UNKNOWN || err->code == ERR_TIMEOUT
		    ? FORWARD_UNKNOWN
		    : err->code == ERR_UNREACHABLE && id == NULL ? FORWARD_NOT_SENT
								 : FORWARD_FAILED;
		reply.error = *err;
		if (id != NULL)
			error_set(&reply.error, err->code, "%s (chat_id: %s)", err->message, id);
	}
	call->listener->done(&reply, call->arg);
	json_decref(reply.body);
	free(call);
}

struct chat_tool *
chat_tool_start(struct hub *hub, const struct identity *who, const char *workspace,
    json_t *arguments, const struct chat_tool_listener *listener, void *arg, struct error *err)
{
	static const struct chat_listener watcher = { .event = on_event, .ended = on_ended };
	struct chat_tool *call = xmalloc(sizeof(*call));

	*call = (struct chat_tool){ .listener = listener, .arg = arg };
	call->watch = chat_watch_message(hub, who, workspace,
	    json_build(
		"{s:s*, s:O}", "chat_id", json_get_text(arguments, "chat_id"), "body", arguments),
	    &watcher, call, err);
	if (call->watch != NULL)
		return call;
	free(call);
	return NULL;
}
