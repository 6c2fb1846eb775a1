/* MCP on standard input and output, passed message by message to the hub's endpoint. */

#include <event2/event.h>
#include <sys/queue.h>

#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/mcp/endpoint.h"
#include "cli/mcp/stdio_lines.h"
#include "lib/budget.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/mcp/framing.h"
#include "protocol/mcp/http.h"
#include "protocol/mcp/message.h"

#define MAX_UNDER_WAY 256
/* More than the hub sends at once, since it cuts off a reader that makes it wait. */
#define MAX_REPLIES_BYTES MIB(128)
/* For `echo REQUEST | signalbox mcp`. A call that takes longer is cancelled. */
#define LINGER_S 3
/* A hub that is being restarted, perhaps with flags of its own, is not raced with a new one. */
#define RESEND_AFTER_S 0.2
#define RESENDS_BEFORE_START 8
#define MAX_CANCELLATIONS 5

/* One message from the client, until the hub has answered it. */
struct forward {
	TAILQ_ENTRY(forward) link;
	struct bridge *bridge;
	json_t *message;
	json_t *responses; /* gathered, if the message is a batch */
	struct mcp_exchange *exchange;
	struct timer *resend;
	bool started, answered;
	int resends;
	int cancellations; /* how often the hub has been told to stop it */
};

/*
 * Tells the client when its tools change. Its subscriptions are kept here and not passed on, so
 * that they outlast a hub, and so that listening alone never starts one.
 */
struct subscriptions {
	char *url; /* where the stream is open, or was refused; NULL if it is worth trying */
	struct mcp_exchange *stream;
	bool was_disconnected; /* so a change may have been missed */
	bool has_handshake;    /* such a client is notified without subscribing */
	json_t *ids;           /* those of a stateless client's subscriptions */
};

struct bridge {
	struct endpoint endpoint;
	const char *token; /* a caller's, or NULL */
	json_t *session;   /* the header that keeps our cancellations apart from other clients' */
	struct event_base *base;
	struct http_client *http;
	struct stdio_lines *stdio;
	struct subscriptions subscriptions;
	TAILQ_HEAD(, forward) forwards;
	size_t under_way;
	struct timer *dispatch, *linger;
	bool input_ended, stopping;
};

static void
notify_client(const struct bridge *bridge)
{
	json_t *id;
	size_t i;

	if (bridge->subscriptions.has_handshake)
		stdio_lines_send(bridge->stdio, mcp_tools_changed(NULL));
	json_array_foreach(bridge->subscriptions.ids, i, id)
		stdio_lines_send(bridge->stdio, mcp_tools_changed(id));
}

static void
on_stream_head(const struct http_response *response, void *arg)
{
	const struct bridge *bridge = arg;

	if (response->status == 200 && bridge->subscriptions.was_disconnected)
		notify_client(bridge);
}

static void
on_stream_message(json_t *message, const char *event_id UNUSED, void *bridge)
{
	if (text_equal(json_get_text(message, "method"), MCP_TOOLS_CHANGED))
		notify_client(bridge);
}

static void
on_stream_done(const struct http_response *response, void *bridge)
{
	struct subscriptions *subscriptions = &((struct bridge *)bridge)->subscriptions;

	subscriptions->stream = NULL;
	subscriptions->was_disconnected = true;
	if (response->status == 405)
		return;
	free(subscriptions->url);
	subscriptions->url = NULL;
}

/* Opens the hub's stream at the endpoint, unless it is open or the hub has none there. */
static void
open_stream(struct bridge *bridge)
{
	struct subscriptions *subscriptions = &bridge->subscriptions;

	if (text_equal(subscriptions->url, bridge->endpoint.url))
		return;
	subscriptions->was_disconnected |= mcp_exchange_cancel(subscriptions->stream);
	free(subscriptions->url);
	subscriptions->url = xstrdup(bridge->endpoint.url);
	subscriptions->stream = mcp_exchange_start(bridge->http,
	    &(struct mcp_exchange_options){
		.url = subscriptions->url,
		.bearer = bridge->token,
		.head = on_stream_head,
		.received = on_stream_message,
		.done = on_stream_done,
		.arg = bridge,
	    });
}

static void
subscribe(struct bridge *bridge, const json_t *request)
{
	json_t *id = json_object_get(request, "id");

	if (mcp_listens_for_tools(request))
		json_array_append(bridge->subscriptions.ids, id);
	stdio_lines_send(bridge->stdio, mcp_acknowledgement(id, mcp_listens_for_tools(request)));
}

static void
forward_free(struct forward *forward)
{
	struct bridge *bridge = forward->bridge;

	mcp_exchange_cancel(forward->exchange);
	TAILQ_REMOVE(&bridge->forwards, forward, link);
	bridge->under_way -= forward->started;
	timer_start(bridge->dispatch, 0);
	timer_free(forward->resend);
	json_decref(forward->message);
	json_decref(forward->responses);
	free(forward);
}

static void
respond(struct forward *forward, json_t *response_take)
{
	forward->answered = true;
	if (forward->responses != NULL)
		json_array_append_new(forward->responses, response_take);
	else
		stdio_lines_send(forward->bridge->stdio, response_take);
}

/* A call's failure is a result, so that the model reads it. */
static void
respond_with_failure(struct forward *forward, const json_t *request, const char *sentence)
{
	json_t *id = json_object_get(request, "id");

	if (rpc_kind_of(request) != RPC_REQUEST)
		return;
	if (!text_equal(json_get_text(request, "method"), "tools/call")) {
		respond(forward, rpc_error(id, RPC_INTERNAL_ERROR, "%s", sentence));
		return;
	}
	json_t *text = json_text(sentence), *result = mcp_tool_result(text, true);

	if (mcp_meta(request, MCP_META_VERSION) != NULL)
		mcp_result_make_stateless(result, "tools/call");
	respond(forward, rpc_result(id, result));
	json_decref(text);
}

static bool
has_response(const struct forward *forward, const json_t *request)
{
	for (size_t i = 0; i < json_array_size(forward->responses); i++)
		if (json_equal(json_object_get(json_array_get(forward->responses, i), "id"),
			json_object_get(request, "id")))
			return true;
	return false;
}

/* Whatever has had no answer gets `failure`. */
static void
forward_finish(struct forward *forward, const struct error *failure)
{
	if (forward->responses == NULL && !forward->answered)
		respond_with_failure(forward, forward->message, failure->message);
	for (size_t i = 0; i < json_array_size(forward->message); i++)
		if (!has_response(forward, json_array_get(forward->message, i)))
			respond_with_failure(
			    forward, json_array_get(forward->message, i), failure->message);
	if (json_array_size(forward->responses) > 0)
		stdio_lines_send(forward->bridge->stdio, json_incref(forward->responses));
	forward_free(forward);
}

static void
on_received(json_t *message, const char *event_id UNUSED, void *arg)
{
	struct forward *forward = arg;

	if (forward->cancellations > 0)
		return;
	if (rpc_kind_of(message) == RPC_RESPONSE)
		respond(forward, json_incref(message));
	else
		stdio_lines_send(forward->bridge->stdio, json_incref(message));
}

static void
explain_no_answer(const struct http_response *response, struct error *err)
{
	json_t *body = http_response_json(response);

	if (!response->sent)
		error_set(err, ERR_UNREACHABLE, "cannot reach the hub (%s); nothing was sent",
		    response->failure);
	else if (!json_to_error(body, err))
		error_set(err, ERR_OUTCOME_UNKNOWN,
		    "the hub gave no answer (%s); the call may have run, so check before you repeat it",
		    response->failure != NULL ? response->failure : "its reply held none");
	json_decref(body);
}

static void
on_done(const struct http_response *response, void *arg)
{
	struct forward *forward = arg;
	struct error err;

	forward->exchange = NULL;
	if (forward->cancellations > 0) {
		forward_free(forward);
		return;
	}
	if (!response->sent && forward->resends++ < RESENDS_BEFORE_START) {
		timer_start(forward->resend, RESEND_AFTER_S);
		return;
	}
	if (!forward->answered || forward->responses != NULL)
		explain_no_answer(response, &err);
	forward_finish(forward, &err);
}

static void
send_cancellation(const struct bridge *bridge, const json_t *request)
{
	json_t *notice = rpc_notification("notifications/cancelled",
	    json_build("{s:O*}", "requestId", json_object_get(request, "id")));

	mcp_send_and_forget(bridge->http,
	    &(struct mcp_exchange_options){ .url = bridge->endpoint.url,
		.bearer = bridge->token,
		.headers = bridge->session,
		.message = notice });
	json_decref(notice);
}

/*
 * The client expects no answer. Hanging up cancels only a stateless call. Any other takes a
 * notification, which can overtake it, and so is repeated until the hub has ended the call.
 */
static void
forward_cancel(struct forward *forward)
{
	const json_t *message = forward->message;

	if (forward->exchange == NULL || mcp_meta(message, MCP_META_VERSION) != NULL ||
	    ++forward->cancellations > MAX_CANCELLATIONS) {
		forward_free(forward);
		return;
	}
	if (!json_is_array(message))
		send_cancellation(forward->bridge, message);
	for (size_t i = 0; i < json_array_size(message); i++)
		send_cancellation(forward->bridge, json_array_get(message, i));
	timer_start(forward->resend, RESEND_AFTER_S);
}

static void
forward_send(struct forward *forward)
{
	struct bridge *bridge = forward->bridge;
	struct error err;
	const char *url =
	    endpoint_find(&bridge->endpoint, forward->resends == RESENDS_BEFORE_START, &err);

	if (url == NULL) {
		forward_finish(forward, &err);
		return;
	}
	json_t *headers = mcp_meta(forward->message, MCP_META_VERSION) != NULL
	    ? mcp_stateless_headers(forward->message, NULL)
	    : json_incref(bridge->session);

	open_stream(bridge);
	forward->exchange = mcp_exchange_start(bridge->http,
	    &(struct mcp_exchange_options){
		.url = url,
		.bearer = bridge->token,
		.headers = headers,
		.message = forward->message,
		.max_bytes = MIB(64),
		.takes_turns = true,
		.received = on_received,
		.done = on_done,
		.arg = forward,
	    });
	json_decref(headers);
}

static void
on_resend(void *arg)
{
	struct forward *forward = arg;

	if (forward->cancellations > 0)
		forward_cancel(forward);
	else
		forward_send(forward);
}

static void
on_dispatch(void *arg)
{
	struct bridge *bridge = arg;
	struct forward *forward;

	TAILQ_FOREACH(forward, &bridge->forwards, link)
		if (!forward->started && bridge->under_way < MAX_UNDER_WAY) {
			forward->started = true;
			bridge->under_way++;
			timer_start(forward->resend, 0);
		}
	if (bridge->input_ended && TAILQ_EMPTY(&bridge->forwards))
		event_base_loopbreak(bridge->base);
}

static void
cancel_request(struct bridge *bridge, const json_t *id)
{
	struct forward *forward;

	for (size_t i = json_array_size(bridge->subscriptions.ids); i-- > 0;)
		if (json_equal(json_array_get(bridge->subscriptions.ids, i), id))
			json_array_remove(bridge->subscriptions.ids, i);
	TAILQ_FOREACH(forward, &bridge->forwards, link)
		if (json_equal(json_object_get(forward->message, "id"), id)) {
			forward_cancel(forward);
			return;
		}
}

static void
forward_new(struct bridge *bridge, json_t *message)
{
	struct forward *forward = xmalloc(sizeof(*forward));

	*forward = (struct forward){
		.bridge = bridge,
		.message = json_incref(message),
		.responses = json_array_size(message) > 0 ? json_array() : NULL,
		.resend = timer_new(bridge->base, on_resend, forward),
	};
	TAILQ_INSERT_TAIL(&bridge->forwards, forward, link);
	timer_start(bridge->dispatch, 0);
}

static void
on_line(const char *text, size_t length, void *arg)
{
	struct bridge *bridge = arg;
	struct error err;

	if (bridge->stopping)
		return;
	json_t *message = text != NULL ? json_parse(text, length, &err) : NULL;
	enum rpc_kind kind = rpc_kind_of(message);
	const char *method = json_get_text(message, "method");

	bridge->subscriptions.has_handshake |= text_equal(method, "notifications/initialized");
	if (text == NULL)
		stdio_lines_send(bridge->stdio,
		    rpc_error(NULL, RPC_INVALID_REQUEST, "a message is at most %zu MiB",
			MCP_MESSAGE_MAX_BYTES / MIB(1)));
	else if (message == NULL)
		stdio_lines_send(
		    bridge->stdio, rpc_error(NULL, RPC_PARSE_ERROR, "%s", err.message));
	else if (kind == RPC_REQUEST && text_equal(method, "subscriptions/listen"))
		subscribe(bridge, message);
	else if (kind == RPC_REQUEST || kind == RPC_INVALID)
		forward_new(bridge, message);
	else if (text_equal(method, "notifications/cancelled"))
		cancel_request(
		    bridge, json_object_get(json_object_get(message, "params"), "requestId"));
	json_decref(message);
}

static void
on_input_ended(void *arg)
{
	struct bridge *bridge = arg;

	bridge->input_ended = true;
	timer_start(bridge->linger, LINGER_S);
	timer_start(bridge->dispatch, 0);
}

static void
stop(void *arg)
{
	struct bridge *bridge = arg;

	bridge->input_ended = bridge->stopping = true;
	for (struct forward *forward = TAILQ_FIRST(&bridge->forwards), *next; forward != NULL;
	     forward = next) {
		next = TAILQ_NEXT(forward, link);
		forward_cancel(forward);
	}
	timer_start(bridge->dispatch, 0);
}

/* Returns once the input has ended and the last answers are out, or on a signal to stop. */
static int
run(const struct invocation *invocation)
{
	struct bridge bridge = { .endpoint = { invocation } };
	struct error err;

	if (endpoint_find(&bridge.endpoint, false, &err) == NULL)
		return command_fail(&err);
	bridge.token = client_callers_token(invocation);
	if (bridge.token != invocation->token)
		log_line(
		    "the operator's token is not used for a model; make one with `signalbox token add`");
	budget_set_limit(MAX_REPLIES_BYTES);
	bridge.base = loop_new();
	struct stop_signals *signals = stop_signals_new(bridge.base, stop, &bridge);
	char *session = secret_new("", 26);

	bridge.session = json_build("{s:s}", "Mcp-Session-Id", session);
	free(session);
	TAILQ_INIT(&bridge.forwards);
	bridge.http = http_client_new(bridge.base);
	bridge.dispatch = timer_new(bridge.base, on_dispatch, &bridge);
	bridge.linger = timer_new(bridge.base, stop, &bridge);
	bridge.stdio = stdio_lines_new(bridge.base, on_line, on_input_ended, &bridge);
	bridge.subscriptions.ids = json_array();
	open_stream(&bridge);
	event_base_dispatch(bridge.base);

	json_decref(bridge.session);
	mcp_exchange_cancel(bridge.subscriptions.stream);
	json_decref(bridge.subscriptions.ids);
	free(bridge.subscriptions.url);
	stdio_lines_free(bridge.stdio);
	timer_free(bridge.dispatch);
	timer_free(bridge.linger);
	http_client_free(bridge.http);
	stop_signals_free(signals);
	event_base_free(bridge.base);
	free(bridge.endpoint.url);
	return EXIT_SUCCESS;
}

const struct command command_mcp = { "mcp", "[DIR]",
	"Speak MCP on stdin and stdout; with DIR, bound to that folder.\nIt starts a hub, and an agent for DIR, where none is running.",
	0, 1, run };
