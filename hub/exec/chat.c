/* workspace_chat: a message to the workspace's chat, followed to its answer. */
#include "hub/exec/agent.h"
#include "hub/exec/executors.h"
#include "hub/workspace/chat_stream.h"
#include "lib/clock.h"

#define PROGRESS_GAP_S 1

struct chat_call {
	struct execution *execution;
	struct chat_stream *stream;
	double reported_s;
};

/* An MCP client that hears of progress keeps waiting, and a local model is slow. */
static void
on_event(json_t *event, void *arg)
{
	struct chat_call *call = arg;
	const char *tool = json_get_text(event, "tool");

	if (clock_steady_s() - call->reported_s < PROGRESS_GAP_S)
		return;

	json_t *report =
	    json_build("{s:s}", "message", tool != NULL ? tool : "The model is at work.");
	call->reported_s = clock_steady_s();
	call->execution->listener->progress(report, call->execution);
	json_decref(report);
}

static enum outcome
outcome_of(const struct error *err, bool has_begun)
{
	if (err->code == ERR_OUTCOME_UNKNOWN || err->code == ERR_TIMEOUT)
		return OUTCOME_UNKNOWN;
	return err->code == ERR_UNREACHABLE && !has_begun ? OUTCOME_NOT_SENT : OUTCOME_DONE;
}

static void
on_ended(json_t *answer, const struct error *err, void *arg)
{
	struct chat_call *call = arg;
	const char *id = json_get_text(answer, "chat_id");
	struct call_reply reply = { OUTCOME_DONE, err };
	struct error with_id;

	if (err == NULL)
		reply.result = json_build(
		    "{s:s, s:s}", "chat_id", id, "reply", json_get_text(answer, "reply"));
	else
		reply.outcome = outcome_of(err, id != NULL);
	if (err != NULL && id != NULL) {
		error_set(&with_id, err->code, "%s (chat_id: %s)", err->message, id);
		reply.error = &with_id;
	}
	call->execution->listener->done(&reply, call->execution);
	json_decref(reply.result);
	free(call);
}

static int
send_message(struct execution *execution, struct error *err)
{
	static const struct chat_listener listener = { .event = on_event, .ended = on_ended };
	const struct call_input *input = execution->input;

	if (agent_workspace(execution, err) == NULL)
		return -1;
	struct chat_call *call = xmalloc(sizeof(*call));

	*call = (struct chat_call){ .execution = execution };
	call->stream = chat_stream_message(execution->hub, &input->who, input->workspace,
	    json_build("{s:s*, s:O}", "chat_id", json_get_text(input->arguments, "chat_id"), "body",
		input->arguments),
	    &listener, call, err);
	if (call->stream == NULL) {
		free(call);
		return -1;
	}
	execution->state = call;
	return 0;
}

static void
on_checked(const struct call_reply *reply, void *arg)
{
	struct execution *execution = arg;
	struct error err;

	execution->request = NULL;
	if (reply->facts != NULL)
		execution->listener->done(reply, execution);
	else if (reply->error != NULL)
		execution->listener->done(
		    &(struct call_reply){ OUTCOME_NOT_SENT, reply->error }, execution);
	else if (send_message(execution, &err) == -1)
		execution->listener->done(
		    &(struct call_reply){ OUTCOME_NOT_SENT, &err }, execution);
}

/* A chat's message carries no facts, so they are checked first. */
static int
run(struct execution *execution, struct error *err)
{
	static const struct call_listener listener = { on_checked };

	return execution->input->facts_checked ? agent_check_facts(execution, &listener, err)
					       : send_message(execution, err);
}

/* The turn goes on. */
static bool
cancel(void *state, bool keep_asking UNUSED)
{
	struct chat_call *call = state;

	chat_stream_cancel(call->stream);
	free(call);
	return true;
}

const struct executor chat_executor = { agent_inspect, run, cancel };
