#include "hub/mcp/tools_call.h"

#include <math.h>

#include "hub/gate/approvals.h"
#include "hub/gate/call.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/mcp/message.h"
#include "protocol/tools/servers.h"

#define PROGRESS_EVERY_S 5
/* Progress must rise, so ours stays below what a server is likely to report after it. */
#define SMALL_STEP (1.0 / 1024)

struct mcp_call {
	LIST_ENTRY(mcp_call) link;
	struct mcp_pending pending;
	struct call *call;
	struct mcp_backend_call backend; /* zero unless it is proxied */
	const struct tool *tool;
	char *client; /* the caller and its session, within which `id` means something */
	json_t *id, *progress_token;
	bool stateless;
	bool of_server;        /* a workspace's own server answers it, and may report progress */
	bool has_reported;     /* it has, so we no longer do */
	bool was_held_in_time; /* its command's connection was, before `give_up_s` */
	double progress;
	double give_up_s; /* when a held call is told that it is still pending */
	struct timer *timer;
};

static char *
client_of(const struct exchange *exchange)
{
	const char *session = http_header(exchange->http, "Mcp-Session-Id");

	return xasprintf("%s %s %s", caller_id(&exchange->who).text, exchange->who.via,
	    session != NULL ? session : "");
}

static void
mcp_call_free(void *arg)
{
	struct mcp_call *call = arg;

	call_cancel(call->call);
	if (call->backend.free != NULL)
		call->backend.free(call->backend.context);
	LIST_REMOVE(call, link);
	timer_free(call->timer);
	json_decref(call->id);
	json_decref(call->progress_token);
	free(call->client);
	free(call);
}

/*
 * In the handshake revisions a lost connection is no cancellation; in the stateless one it is.
 * But nobody is asked about a call whose caller has gone, and nothing is read for it.
 */
static bool
survives_hangup(void *arg)
{
	const struct mcp_call *call = arg;
	bool only_reads = !call->of_server && !(call->tool->traits & TOOL_CHANGES);

	return !call->stateless && !only_reads && call_approval(call->call) == NULL;
}

static void
answer(struct mcp_call *call, json_t *result_take)
{
	if (call->stateless)
		mcp_result_make_stateless(result_take, "tools/call");
	mcp_reply_fill(&call->pending, 200, rpc_result(call->id, result_take));
	mcp_call_free(call);
}

/* A failure is a result, not a protocol error, so that the model reads it. */
static void
answer_failure(struct mcp_call *call, const char *sentence)
{
	json_t *text = json_text(sentence);

	if (call->tool != NULL && (call->tool->traits & TOOL_SUCCESS_SHAPE))
		text = json_build("{s:b, s:o}", "success", false, "error", text);
	answer(call, mcp_tool_result(text, true));
	json_decref(text);
}

static json_t *
whole_result(const struct mcp_call *call, json_t *result)
{
	if (!call->stateless)
		mcp_result_make_handshake(result);
	json_object_del(json_object_get(result, "_meta"), MCP_META_SERVER);
	return json_incref(result);
}

static void
relay_response(struct mcp_call *call, const json_t *result)
{
	json_t *response = json_incref(json_object_get(result, "response"));

	/* On a stream that an approval began, no HTTP status says whom a refusal concerns. */
	if (mcp_reply_is_streaming(call->pending.reply))
		json_object_set(response, "id", call->id);
	mcp_reply_fill(&call->pending, (int)json_get_integer(result, "status", 0), response);
	mcp_call_free(call);
}

static void
on_done(const struct call_reply *reply, void *arg)
{
	struct mcp_call *call = arg;

	call->call = NULL;
	if (reply->error != NULL)
		answer_failure(call, reply->error->message);
	else if (call->backend.executor != NULL)
		relay_response(call, reply->result);
	else if (call->of_server)
		answer(call, whole_result(call, reply->result));
	else
		answer(call, mcp_tool_result(reply->result, false));
}

/* From here on the reply is the backend's, with its headers and its progress. */
static void
on_sending(void *arg)
{
	struct mcp_call *call = arg;

	if (call->backend.executor != NULL)
		timer_stop(call->timer);
}

static json_t *
describe_wait(const struct mcp_call *call, const json_t *approval)
{
	const json_t *connection = call_connection_approval(call->call);

	if (approval != NULL)
		return json_sprintf(
		    "waiting for approval: signalbox approve %s", json_get_text(approval, "id"));
	if (connection != NULL)
		return json_sprintf(
		    "running; its connection to %s waits for approval: signalbox approve %s",
		    json_get_or_empty(connection, "host"), json_get_text(connection, "id"));
	return json_string("running");
}

/* The question that the client can learn of only by an answer, before its own timeout. */
static const json_t *
unseen_connection(const struct mcp_call *call)
{
	return call->was_held_in_time && call->progress_token == NULL &&
		tool_param(call->tool, PARAM_TERMINAL) == NULL &&
		mcp_reply_is_awaited(call->pending.reply)
	    ? call_connection_approval(call->call)
	    : NULL;
}

static void
report_progress(struct mcp_call *call, const json_t *approval)
{
	double until_s = approval != NULL || unseen_connection(call) != NULL
	    ? call->give_up_s - clock_steady_s()
	    : PROGRESS_EVERY_S;
	json_t *notification = NULL;

	call->progress += call->of_server ? SMALL_STEP : 1;
	if (call->progress_token != NULL && !call->has_reported)
		notification = rpc_notification("notifications/progress",
		    json_build("{s:O, s:f, s:o}", "progressToken", call->progress_token, "progress",
			call->progress, "message", describe_wait(call, approval)));
	mcp_reply_notify(call->pending.reply, notification);
	timer_start(call->timer, fmax(fmin(until_s, PROGRESS_EVERY_S), 0.01));
}

static void
on_held(const json_t *approval, void *arg)
{
	struct mcp_call *call = arg;

	if (mcp_reply_is_awaited(call->pending.reply))
		report_progress(call, approval);
	else
		timer_start(call->timer, 0);
}

/* A client that still waits after `give_up_s` is patient, so its long command is left running. */
static void
on_connection_held(const json_t *approval, void *arg)
{
	struct mcp_call *call = arg;

	call->was_held_in_time = clock_steady_s() < call->give_up_s;
	if (approval != NULL)
		timer_start(call->timer, 0);
}

static void
on_progress(json_t *report, void *arg)
{
	struct mcp_call *call = arg;
	double progress = json_get_number(report, "progress", 0);

	if (call->progress_token == NULL)
		return;
	json_t *params = json_copy(report);
	bool is_first = call->progress == 0 && !call->has_reported;

	if (json_is_number(json_object_get(report, "progress")) &&
	    (is_first || progress > call->progress))
		call->progress = progress;
	else
		json_object_set_new(params, "progress", json_real(call->progress += SMALL_STEP));
	json_object_set(params, "progressToken", call->progress_token);
	call->has_reported = true;
	mcp_reply_notify(call->pending.reply, rpc_notification("notifications/progress", params));
}

static void
give_up_on_connection(struct mcp_call *call, const json_t *connection)
{
	char *sentence = xasprintf(
	    "The command began, and was stopped: its connection to %s is still pending approval. Ask the user to run `signalbox approve %s`, then run the command again.",
	    json_get_or_empty(connection, "host"), json_get_text(connection, "id"));

	call_keep_connections_pending(call->call);
	answer_failure(call, sentence);
	free(sentence);
}

static void
on_timer(void *arg)
{
	struct mcp_call *call = arg;
	const json_t *approval = call_approval(call->call), *connection = unseen_connection(call);

	if (connection != NULL && clock_steady_s() >= call->give_up_s) {
		give_up_on_connection(call, connection);
		return;
	}
	if (approval != NULL && !mcp_reply_is_awaited(call->pending.reply)) {
		answer_failure(call, "the caller has gone");
		return;
	}
	if (approval == NULL || clock_steady_s() < call->give_up_s) {
		report_progress(call, approval);
		return;
	}
	char *sentence = approval_pending_sentence(approval);

	call_park(call->call);
	call->call = NULL;
	answer_failure(call, sentence);
	free(sentence);
}

void
mcp_tools_call_backend(const struct mcp_message *request, const struct mcp_backend_call *backend)
{
	static const struct call_listener listener = { on_done, on_held, on_progress, on_sending,
		on_connection_held };
	struct hub *hub = request->exchange->hub;
	const char *name = json_get_text(request->params, "name");
	json_t *token = mcp_meta(request->message, "progressToken");
	struct error err;
	struct mcp_call *call = xmalloc(sizeof(*call));

	*call = (struct mcp_call){
		.tool = catalog_find(name),
		.client = client_of(request->exchange),
		.id = json_incref(request->id),
		.progress_token =
		    json_is_string(token) || json_is_number(token) ? json_incref(token) : NULL,
		.stateless = request->stateless,
		.backend = *backend,
		.of_server = backend->executor != NULL || is_server_tool(name) ||
		    text_equal(name, "workspace_call"),
		.give_up_s = clock_steady_s() + hub->options->pending_after_s,
		.timer = timer_new(hub->base, on_timer, call),
	};
	LIST_INSERT_HEAD(&hub->mcp_calls, call, link);
	mcp_reply_reserve(request->reply, &call->pending, mcp_call_free, call);
	call->pending.survives = survives_hangup;
	timer_start(call->timer, PROGRESS_EVERY_S);
	if (name == NULL)
		error_set(&err, ERR_UNKNOWN_TOOL, "params.name must be a tool's name");
	else
		call->call = call_start(hub,
		    &(struct call_request){ .who = &request->exchange->who,
			.tool = name,
			.workspace = request->workspace,
			.arguments = json_object_get(request->params, "arguments"),
			.backend_executor = backend->executor,
			.context = backend->context },
		    &listener, call, &err);
	if (call->call != NULL)
		return;
	if (err.code == ERR_UNKNOWN_TOOL) {
		mcp_reply_fill(&call->pending, 200,
		    rpc_error(call->id, RPC_INVALID_PARAMS, "%s", err.message));
		mcp_call_free(call);
	} else {
		answer_failure(call, err.message);
	}
}

void
mcp_tools_call(const struct mcp_message *request)
{
	mcp_tools_call_backend(request, &(struct mcp_backend_call){ 0 });
}

void
mcp_tools_cancel(const struct mcp_message *notification)
{
	const json_t *id = json_object_get(notification->params, "requestId");
	char *client = client_of(notification->exchange);
	struct mcp_call *call, *found = NULL;
	size_t matches = 0;

	LIST_FOREACH(call, &notification->exchange->hub->mcp_calls, link) {
		if (!call->stateless && text_equal(call->client, client) &&
		    json_equal(call->id, id)) {
			found = call;
			matches++;
		}
	}
	free(client);
	if (matches == 1)
		answer_failure(found, "cancelled by the client");
}

void
mcp_tools_cancel_all(struct hub *hub)
{
	for (struct mcp_call *call = LIST_FIRST(&hub->mcp_calls), *next; call != NULL;
	     call = next) {
		next = LIST_NEXT(call, link);
		answer_failure(call, "the hub has stopped");
	}
}
