#include "hub/proxy/upstream.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "hub/mcp/tools_list.h"
#include "hub/proxy/session_owner.h"
#include "hub/proxy/version_bridge.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/mcp/http.h"
#include "protocol/mcp/message.h"
#include "protocol/mcp/refusal.h"

#define HOPS_HEADER "Signalbox-Hops"

struct upstream {
	struct hub *hub;
	struct backend *backend;
	struct caller who;
	struct mcp_reply *reply;
	const char *verb;
	char *url;
	json_t *headers, *message;
	bool stateless, in_session;
	json_t *refusal; /* what is wrong with the message, for us to say if it is translated */

	struct mcp_exchange *exchange;
	struct bridge *bridge;
	struct timer *silence;
	double timeout_s; /* 0 for a stream that is meant to stay open */
	int status;
	bool streaming, answered;
	bool resumable;   /* an event had an id, so the client can fetch the rest of the stream */
	json_t *response; /* held back until the reply is complete */
	char *said;       /* the words of a complete reply that is no response */

	void (*done)(const struct call_reply *, void *);
	void *arg;
};

static const char *
method_of(const struct upstream *upstream)
{
	return json_get_text(upstream->message, "method");
}

/* The caller's token and cookies are ours, not the backend's. */
static void
copy_header(const char *name, const char *value, void *headers)
{
	if (strncasecmp(name, "Mcp-", 4) == 0 || strcasecmp(name, "Last-Event-ID") == 0)
		json_object_set_new(headers, name, json_text(value));
}

/* A call's own `wait` or `timeout` comes on top, as it does for the hub's tools. */
static double
timeout_for(const struct hub *hub, const json_t *message)
{
	const json_t *arguments = json_object_get(json_object_get(message, "params"), "arguments");
	double own_s =
	    fmax(json_get_number(arguments, "wait", 0), json_get_number(arguments, "timeout", 0));

	return hub->options->call_timeout_s + fmin(fmax(own_s, 0), WAIT_MAX_S);
}

int
upstream_hops(const struct http_request *http)
{
	double hops;

	return text_to_number(http_header(http, HOPS_HEADER), &hops) && hops >= 0 && hops < 100
	    ? (int)hops
	    : 0;
}

struct upstream *
upstream_new(struct backend *backend, const struct mcp_message *request)
{
	const struct exchange *exchange = request->exchange;
	const char *url = backend->url, *verb = http_method(exchange->http);
	struct upstream *upstream = xmalloc(sizeof(*upstream));
	char *workspace = url_encode(request->workspace != NULL ? request->workspace : "");

	*upstream = (struct upstream){
		.hub = exchange->hub,
		.backend = backend,
		.who = exchange->who,
		.reply = request->reply,
		.verb = verb,
		.url = request->workspace != NULL
		    ? xasprintf(
			  "%s%cworkspace=%s", url, strchr(url, '?') != NULL ? '&' : '?', workspace)
		    : xstrdup(url),
		.headers = json_build(
		    "{s:o}", HOPS_HEADER, json_sprintf("%d", upstream_hops(exchange->http) + 1)),
		.message = json_incref(request->message),
		.stateless = request->stateless,
		.in_session = http_header(exchange->http, "Mcp-Session-Id") != NULL,
		.refusal = request->message != NULL ? mcp_check(request) : NULL,
	};
	backend->references++;
	http_each_header(exchange->http, copy_header, upstream->headers);
	if (text_equal(verb, "GET"))
		json_object_set_new(upstream->headers, "Accept", json_string("text/event-stream"));
	if (!text_equal(verb, "GET") && !text_equal(method_of(upstream), "subscriptions/listen"))
		upstream->timeout_s = timeout_for(exchange->hub, request->message);
	free(workspace);
	return upstream;
}

/* Whatever has begun counts as sent. */
static bool
cancel(void *state, bool keep_asking UNUSED)
{
	struct upstream *upstream = state;

	mcp_exchange_cancel(upstream->exchange);
	bridge_free(upstream->bridge);
	timer_free(upstream->silence);
	upstream->exchange = NULL;
	upstream->bridge = NULL;
	upstream->silence = NULL;
	return true;
}

void
upstream_free(void *arg)
{
	struct upstream *upstream = arg;

	cancel(upstream, false);
	backend_release(upstream->backend);
	json_decref(upstream->headers);
	json_decref(upstream->message);
	json_decref(upstream->refusal);
	json_decref(upstream->response);
	free(upstream->said);
	free(upstream->url);
	free(upstream);
}

static void
end(struct upstream *upstream)
{
	json_t *result =
	    json_build("{s:i, s:O*}", "status", upstream->status, "response", upstream->response);

	backend_note_failure(upstream->backend, NULL);
	upstream->done(&(struct call_reply){ upstream->answered ? OUTCOME_DONE : OUTCOME_UNKNOWN,
			   .result = result },
	    upstream->arg);
	json_decref(result);
}

static void
fail(struct upstream *upstream, enum error_code code, const char *cause)
{
	bool sent = code != ERR_UNREACHABLE;
	struct error err;

	backend_note_failure(upstream->backend, cause);
	error_set(&err, code, "the backend \"%s\" failed: %s; %s", upstream->backend->name, cause,
	    sent ? "the request was sent and may have run" : "the request did not run");
	upstream->done(
	    &(struct call_reply){ sent ? OUTCOME_UNKNOWN : OUTCOME_NOT_SENT, &err }, upstream->arg);
}

/* One tool without an object schema makes the official clients reject the whole list. */
static void
hide_tools(const struct upstream *upstream, json_t *tools)
{
	for (size_t i = json_array_size(tools); i-- > 0;) {
		const json_t *tool = json_array_get(tools, i);
		const char *name = json_get_text(tool, "name");

		if (name == NULL ||
		    !mcp_tools_is_offered(upstream->hub, &upstream->who, true, name) ||
		    !text_equal(
			json_get_text(json_object_get(tool, "inputSchema"), "type"), "object"))
			json_array_remove(tools, i);
	}
}

/* A resumed stream may carry the answer to a listing, too. */
static void
adapt_response(const struct upstream *upstream, json_t *response)
{
	json_t *result = json_object_get(response, "result");

	if (upstream->message == NULL || text_equal(method_of(upstream), "tools/list"))
		hide_tools(upstream, json_object_get(result, "tools"));
	if (upstream->stateless && json_is_object(result) &&
	    json_object_get(result, "resultType") == NULL)
		mcp_result_make_stateless(result, method_of(upstream));
}

static void
on_translated(json_t *response_take, int status, const struct error *err, void *arg)
{
	struct upstream *upstream = arg;

	if (err != NULL) {
		fail(upstream, err->code, err->message);
		return;
	}
	/* With no status, the backend does speak the client's family, and its refusal stands. */
	if (status != 0) {
		json_decref(upstream->response);
		upstream->response = response_take;
		upstream->status = status;
		upstream->answered = true;
		adapt_response(upstream, response_take);
	}
	end(upstream);
}

static void
translate(struct upstream *upstream)
{
	upstream->bridge = bridge_start(
	    &(struct bridge_request){ upstream->hub, upstream->backend, upstream->reply,
		upstream->message, upstream->refusal, upstream->stateless, upstream->timeout_s },
	    on_translated, upstream);
}

static bool
hints_at_other_family(const struct upstream *upstream)
{
	const json_t *error = json_object_get(upstream->response, "error");
	json_int_t code = json_get_integer(error, "code", 0);
	bool is_opening =
	    text_equal(method_of(upstream), upstream->stateless ? "server/discover" : "initialize");
	bool was_refused =
	    upstream->status == 400 || upstream->status == 404 || upstream->status == 405;

	if (rpc_kind_of(upstream->message) != RPC_REQUEST || upstream->streaming)
		return false;
	if (is_opening)
		return was_refused || error != NULL;
	if (!upstream->stateless)
		return upstream->status == 400 &&
		    (code == RPC_UNSUPPORTED_VERSION || code == RPC_HEADER_MISMATCH ||
			code == RPC_INVALID_PARAMS);
	return upstream->status == 400 && code != RPC_HEADER_MISMATCH &&
	    code != RPC_MISSING_CAPABILITY && code != RPC_INVALID_PARAMS;
}

static void
keep_waiting(void *arg)
{
	struct upstream *upstream = arg;

	if (upstream->timeout_s > 0)
		timer_start(upstream->silence, upstream->timeout_s);
}

/* In the handshake family, a dropped connection does not stop the work. */
static void
send_cancellation(const struct upstream *upstream)
{
	json_t *notice = rpc_notification("notifications/cancelled",
	    json_build("{s:O}", "requestId", json_object_get(upstream->message, "id")));

	mcp_send_and_forget(upstream->hub->http,
	    &(struct mcp_exchange_options){ .url = upstream->url,
		.bearer = upstream->backend->token,
		.headers = upstream->headers,
		.message = notice });
	json_decref(notice);
}

static void
on_silence(void *arg)
{
	struct upstream *upstream = arg;
	char cause[100];

	if (upstream->exchange != NULL && mcp_exchange_waits(upstream->exchange)) {
		keep_waiting(upstream);
		return;
	}
	bool sent = mcp_exchange_cancel(upstream->exchange);

	upstream->exchange = NULL;
	/* Without a session, the id could be another client's. */
	if (sent && !upstream->answered && !upstream->stateless && upstream->in_session &&
	    rpc_kind_of(upstream->message) == RPC_REQUEST)
		send_cancellation(upstream);
	snprintf(cause, sizeof(cause), "it was silent for %g s (see --call-timeout)",
	    upstream->timeout_s);
	if (upstream->answered)
		end(upstream);
	else
		fail(upstream, sent ? ERR_TIMEOUT : ERR_UNREACHABLE, cause);
}

/* The answer to server/discover is held back, since a refusal there means translating. */
static void
on_head(const struct http_response *response, void *arg)
{
	struct upstream *upstream = arg;
	const char *name, *value;

	upstream->status = response->status;
	for (size_t cursor = 0; http_response_next_header(response, &cursor, &name, &value);) {
		if (text_equal(name, "mcp-session-id") && !upstream->in_session)
			session_owner_note(upstream->hub, &upstream->who, value);
		if (text_starts_with(name, "mcp-") || text_equal(name, "allow"))
			mcp_reply_header(upstream->reply, name, value);
	}
	if (response->status == 200 && http_is_event_stream(response) &&
	    !text_equal(method_of(upstream), "server/discover"))
		upstream->streaming = mcp_reply_open_stream(upstream->reply);
}

static void
on_message(json_t *message, const char *event_id, void *arg)
{
	struct upstream *upstream = arg;
	enum rpc_kind kind = rpc_kind_of(message);

	upstream->resumable |= event_id != NULL;
	/* The backend now waits for the client, and that may wait for a person. */
	if (kind == RPC_REQUEST && upstream->timeout_s > 0) {
		upstream->timeout_s =
		    fmax(upstream->timeout_s, upstream->hub->options->confirm_timeout_s);
		keep_waiting(upstream);
	}
	if (kind == RPC_RESPONSE) {
		adapt_response(upstream, message);
		upstream->answered = true;
	}
	if (kind != RPC_RESPONSE && upstream->timeout_s == 0)
		upstream->streaming = mcp_reply_open_stream(upstream->reply);
	if (upstream->streaming) {
		mcp_reply_event(upstream->reply, message, event_id, NULL);
	} else if (kind == RPC_RESPONSE) {
		json_decref(upstream->response);
		upstream->response = json_incref(message);
	}
}

static void
on_empty_event(const struct sse_reader *event, void *arg)
{
	struct upstream *upstream = arg;

	upstream->resumable |= event->id.length > 0;
	if (upstream->streaming && event->id.length > 0)
		mcp_reply_event(upstream->reply, NULL, event->id.data,
		    event->retry.length > 0 ? event->retry.data : NULL);
}

/* Whether the client, given the reply as it is, would wait for an answer in vain. */
static bool
leaves_client_waiting(const struct upstream *upstream)
{
	if (rpc_kind_of(upstream->message) != RPC_REQUEST || upstream->answered)
		return false;
	if (upstream->streaming)
		return !upstream->resumable && upstream->timeout_s > 0;
	/* A 404 tells it to open a new session, unless an approval has begun our reply. */
	return upstream->status != 404 || !upstream->in_session ||
	    mcp_reply_is_streaming(upstream->reply);
}

static void
fail_unanswered(struct upstream *upstream)
{
	int status = upstream->status;
	bool has_expired = status == 404 && upstream->in_session;
	const char *advice = "";
	struct error cause;

	if (status >= 300 && status < 400)
		advice = " (a redirect, so correct the backend's url)";
	else if (has_expired)
		advice = " (it has forgotten the session, so connect again)";
	error_set(&cause,
	    has_expired || mcp_status_means_not_run(status) ? ERR_UNREACHABLE : ERR_OUTCOME_UNKNOWN,
	    "it answered HTTP %d without a JSON-RPC response%s%s%s", status, advice,
	    upstream->said[0] != '\0' ? ": " : "", upstream->said);
	fail(upstream, cause.code,
	    upstream->streaming ? "it closed the stream without an answer" : cause.message);
}

static void
pass_on_reply(struct upstream *upstream)
{
	if (leaves_client_waiting(upstream))
		fail_unanswered(upstream);
	else
		end(upstream);
}

static void
on_probed(const struct http_response *response, void *arg)
{
	struct upstream *upstream = arg;

	upstream->exchange = NULL;
	if (response->status == upstream->status)
		translate(upstream);
	else
		pass_on_reply(upstream);
}

/* A call gets a second try only if it was the revision that was refused, so that nothing ran. */
static void
try_other_family(struct upstream *upstream)
{
	if (!text_equal(method_of(upstream), "tools/call")) {
		translate(upstream);
		return;
	}
	upstream->exchange = mcp_refusal_probe(upstream->hub->http,
	    &(struct mcp_exchange_options){ .url = upstream->url,
		.bearer = upstream->backend->token,
		.headers = upstream->headers,
		.message = upstream->message,
		.done = on_probed,
		.arg = upstream });
}

static void
on_complete(struct upstream *upstream)
{
	char cause[200];

	if (upstream->status == 401 || (upstream->status == 403 && !upstream->answered)) {
		snprintf(cause, sizeof(cause),
		    "it refused the hub with HTTP %d, so give the backend block a token_file with a token that it takes",
		    upstream->status);
		fail(upstream,
		    mcp_status_means_not_run(upstream->status) ? ERR_UNREACHABLE
							       : ERR_OUTCOME_UNKNOWN,
		    cause);
	} else if (hints_at_other_family(upstream)) {
		try_other_family(upstream);
	} else {
		pass_on_reply(upstream);
	}
}

static void
on_exchanged(const struct http_response *response, void *arg)
{
	struct upstream *upstream = arg;

	upstream->exchange = NULL;
	timer_stop(upstream->silence);
	if (!upstream->answered)
		upstream->said = mcp_refusal_text(response);
	if (response->ending == HTTP_COMPLETE)
		on_complete(upstream);
	else if (upstream->answered)
		end(upstream);
	else
		fail(upstream, response->sent ? ERR_OUTCOME_UNKNOWN : ERR_UNREACHABLE,
		    response->failure);
}

void
upstream_start(
    struct upstream *upstream, void (*done)(const struct call_reply *reply, void *arg), void *arg)
{
	const struct backend *backend = upstream->backend;

	upstream->done = done;
	upstream->arg = arg;
	if (backend->legacy_sse ||
	    (upstream->stateless ? backend->lacks_stateless : backend->lacks_handshake)) {
		translate(upstream);
		return;
	}
	upstream->silence = timer_new(upstream->hub->base, on_silence, upstream);
	keep_waiting(upstream);
	upstream->exchange = mcp_exchange_start(upstream->hub->http,
	    &(struct mcp_exchange_options){
		.method = upstream->verb,
		.url = upstream->url,
		.bearer = backend->token,
		.headers = upstream->headers,
		.message = upstream->message,
		.endless = upstream->timeout_s == 0,
		.takes_turns = true,
		.head = on_head,
		.alive = keep_waiting,
		.received = on_message,
		.event = on_empty_event,
		.done = on_exchanged,
		.arg = upstream,
	    });
}

static int
run(struct execution *execution, struct error *err UNUSED)
{
	execution->state = execution->context;
	upstream_start(execution->context, execution->listener->done, execution);
	return 0;
}

const struct executor upstream_executor = { .run = run, .cancel = cancel };
