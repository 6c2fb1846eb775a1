#include "hub/exec/exec.h"

#include <math.h>

#include "hub/exec/chat.h"
#include "hub/exec/server_tool.h"
#include "lib/text.h"
#include "protocol/chat.h"
#include "protocol/link.h"

#define INSPECT_TIMEOUT_S 10

static void
on_done(const struct forward_reply *reply, void *arg)
{
	struct delivery *delivery = arg;

	delivery->forward = NULL;
	delivery->servers = NULL;
	delivery->chat = NULL;
	delivery->listener->done(reply, delivery->arg);
}

static void
on_held(const json_t *approval, void *arg)
{
	const struct delivery *delivery = arg;

	delivery->listener->held(approval, delivery->arg);
}

static void
on_progress(json_t *report, void *arg)
{
	const struct delivery *delivery = arg;

	delivery->listener->progress(report, delivery->arg);
}

static void
on_search_batch(const struct forward_reply *batch, void *arg)
{
	struct delivery *delivery = arg;
	struct forward_reply reply = { .ending = FORWARD_FAILED };

	if (batch->ending != FORWARD_ANSWERED) {
		on_done(batch, delivery);
		return;
	}
	if (search_filter_take(&delivery->search, delivery->hub, delivery->subject,
		delivery->ruling, json_object_get(batch->body, "result")))
		reply = (struct forward_reply){ FORWARD_ANSWERED,
			json_build("{s:O}", "result", delivery->search.result) };
	else if (delivery_start(delivery, DELIVERY_RUN, &reply.error) == 0)
		return;
	on_done(&reply, delivery);
	json_decref(reply.body);
}

static void
send_to_agent(struct delivery *delivery, const struct workspace *workspace)
{
	const struct gate_case *subject = delivery->subject;
	const struct judgement *judgement = &delivery->ruling->judgement;
	double timeout_s = delivery->hub->options->call_timeout_s;
	json_t *message = forward_message(
	    workspace, subject->who.name, subject->tool_name, subject->arguments, judgement->facts);

	if (delivery->purpose == DELIVERY_INSPECT) {
		json_object_set_new(
		    message, "preview", json_boolean(judgement->verdict == VERDICT_CONFIRM));
		delivery->forward = forward_start(delivery->hub, workspace, LINK_INSPECT, message,
		    fmin(timeout_s, INSPECT_TIMEOUT_S), on_done, delivery);
		return;
	}
	timeout_s +=
	    json_number_value(tool_argument(subject->tool, subject->arguments, PARAM_SECONDS));
	delivery->forward = forward_start(delivery->hub, workspace, LINK_EXECUTE, message,
	    timeout_s, search_filter_applies(subject) ? on_search_batch : on_done, delivery);
}

static void
send_to_servers(struct delivery *delivery, const struct workspace *workspace, enum server_task task)
{
	static const struct server_listener listener = { on_done, on_held, on_progress };
	const struct gate_case *subject = delivery->subject;

	delivery->servers = server_run_start(delivery->hub,
	    &(struct server_request){
		task, &subject->who, workspace, subject->tool_name, subject->arguments },
	    &listener, delivery);
}

static int
send_to_chat(struct delivery *delivery, struct error *err)
{
	static const struct chat_tool_listener listener = { on_done, on_progress };
	const struct gate_case *subject = delivery->subject;

	delivery->chat = chat_tool_start(delivery->hub, &subject->who, subject->workspace,
	    subject->arguments, &listener, delivery, err);
	return delivery->chat != NULL ? 0 : -1;
}

/* The name may have come to stand for another folder since the call was judged. */
static bool
is_same_workspace(const struct workspace *workspace, const struct gate_case *subject)
{
	return workspace != NULL && workspace->checks_facts == subject->facts_checked &&
	    (workspace->root == subject->root || text_equal(workspace->root, subject->root));
}

int
delivery_start(struct delivery *delivery, enum delivery_purpose purpose, struct error *err)
{
	const struct gate_case *subject = delivery->subject;
	const struct workspace *workspace =
	    registry_find(delivery->hub->registry, subject->workspace);
	bool runs = purpose == DELIVERY_RUN;

	if (!is_same_workspace(workspace, subject))
		return error_set(err, ERR_UNREACHABLE,
		    "the workspace \"%s\" was closed; the call was not sent", subject->workspace);
	delivery->purpose = purpose;
	if (runs && text_equal(subject->tool_name, CHAT_TOOL))
		return send_to_chat(delivery, err);
	/* Preparing a server's tool means that nobody is asked about one that does not exist. */
	if (is_server_tool(subject->tool_name) &&
	    delivery->ruling->judgement.verdict != VERDICT_DENY)
		send_to_servers(delivery, workspace, runs ? SERVERS_CALL : SERVERS_PREPARE);
	else if (runs && workspace->checks_facts &&
	    text_equal(subject->tool_name, "workspace_tools"))
		send_to_servers(delivery, workspace, SERVERS_LIST);
	else
		send_to_agent(delivery, workspace);
	return 0;
}

bool
delivery_cancel(struct delivery *delivery, bool keep_asking)
{
	bool sent = forward_cancel(delivery->forward) && delivery->purpose == DELIVERY_RUN;

	sent |= server_run_cancel(delivery->servers, keep_asking) || delivery->chat != NULL;
	chat_tool_cancel(delivery->chat);
	delivery->forward = NULL;
	delivery->servers = NULL;
	delivery->chat = NULL;
	return sent;
}

void
delivery_clear(struct delivery *delivery)
{
	delivery_cancel(delivery, false);
	json_decref(delivery->search.result);
}

const json_t *
delivery_approval(const struct delivery *delivery)
{
	return server_run_approval(delivery->servers);
}
