#include "hub/proxy/upstream.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "hub/mcp/validate.h"
#include "hub/proxy/version_bridge.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/mcp/http.h"
#include "protocol/mcp/message.h"
#include "protocol/tools/catalog.h"

struct passage {
	struct hub *hub;
	struct backend *backend;
	struct identity who;
	struct mcp_reply *reply;
	const char *verb;
	char *url;
	json_t *headers, *message;
	bool stateless, in_session;
	json_t *fault; /* what is wrong with the message, for us to say if it is translated */

	struct mcp_exchange *exchange;
	struct translation *translation;
	struct timer *silence;
	double patience_s; /* 0 for a stream that is meant to stay open */
	int status;
	bool streaming, answered;
	bool resumable;   /* an event had an id, so the client can fetch the rest of the stream */
	json_t *response; /* held back until the reply is complete */

	void (*done)(const struct passage_ending *, void *);
	void *arg;
};

static const char *
method_of(const struct passage *passage)
{
	return json_get_text(passage->message, "method");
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
patience_for(const struct hub *hub, const json_t *message)
{
	const json_t *arguments = json_object_get(json_object_get(message, "params"), "arguments");
	double own_s =
	    fmax(json_get_number(arguments, "wait", 0), json_get_number(arguments, "timeout", 0));

	return hub->options->call_timeout_s + fmin(fmax(own_s, 0), WAIT_MAX_S);
}

struct passage *
passage_new(const struct mcp_message *request)
{
	const struct exchange *exchange = request->exchange;
	const char *url = request->backend->url, *verb = http_method(exchange->http);
	struct passage *passage = xmalloc(sizeof(*passage));
	char *workspace = url_encode(request->workspace != NULL ? request->workspace : "");

	*passage = (struct passage){
		.hub = exchange->hub,
		.backend = backend_hold(request->backend),
		.who = exchange->who,
		.reply = request->reply,
		.verb = verb,
		.url = request->workspace != NULL
		    ? xasprintf(
			  "%s%cworkspace=%s", url, strchr(url, '?') != NULL ? '&' : '?', workspace)
		    : xstrdup(url),
		.headers = json_build(
		    "{s:o}", MCP_HOPS_HEADER, json_sprintf("%d", mcp_hops(exchange->http) + 1)),
		.message = json_incref(request->message),
		.stateless = request->stateless,
		.in_session = http_header(exchange->http, "Mcp-Session-Id") != NULL,
		.fault =
		    request->message != NULL ? mcp_check(exchange->http, request->message) : NULL,
	};
	http_each_header(exchange->http, copy_header, passage->headers);
	if (text_equal(verb, "GET"))
		json_object_set_new(passage->headers, "Accept", json_string("text/event-stream"));
	if (!text_equal(verb, "GET") && !text_equal(method_of(passage), "subscriptions/listen"))
		passage->patience_s = patience_for(exchange->hub, request->message);
	free(workspace);
	return passage;
}

bool
passage_free(struct passage *passage)
{
	if (passage == NULL)
		return false;
	bool sent = mcp_exchange_cancel(passage->exchange);

	sent |= translation_free(passage->translation);
	timer_free(passage->silence);
	backend_release(passage->backend);
	json_decref(passage->headers);
	json_decref(passage->message);
	json_decref(passage->fault);
	json_decref(passage->response);
	free(passage->url);
	free(passage);
	return sent;
}

static void
end(struct passage *passage)
{
	struct passage_ending ending = { passage->status, passage->response, NULL, true,
		passage->answered };

	passage->response = NULL;
	backend_note_failure(passage->backend, NULL);
	passage->done(&ending, passage->arg);
}

static void
fail(struct passage *passage, enum error_code code, const char *cause)
{
	bool sent = code != ERR_UNREACHABLE;
	struct error err;

	backend_note_failure(passage->backend, cause);
	error_set(&err, code, "the backend \"%s\" failed: %s; %s", passage->backend->name, cause,
	    sent ? "the request was sent and may have run" : "the request did not run");
	passage->done(
	    &(struct passage_ending){ error_code_status(code), NULL, &err, sent }, passage->arg);
}

/* One tool without an object schema makes the official clients reject the whole list. */
static void
hide_tools(const struct passage *passage, json_t *tools)
{
	for (size_t i = json_array_size(tools); i-- > 0;) {
		const json_t *tool = json_array_get(tools, i);
		const char *name = json_get_text(tool, "name");

		if (name == NULL ||
		    !mcp_tools_is_offered(passage->hub, &passage->who, true, name) ||
		    !text_equal(
			json_get_text(json_object_get(tool, "inputSchema"), "type"), "object"))
			json_array_remove(tools, i);
	}
}

/* A resumed stream may carry the answer to a listing, too. */
static void
adapt_response(const struct passage *passage, json_t *response)
{
	json_t *result = json_object_get(response, "result");

	if (passage->message == NULL || text_equal(method_of(passage), "tools/list"))
		hide_tools(passage, json_object_get(result, "tools"));
	if (passage->stateless && json_is_object(result) &&
	    json_object_get(result, "resultType") == NULL)
		mcp_result_make_stateless(result, method_of(passage));
}

static void
on_translated(json_t *response_take, int status, const struct error *err, void *arg)
{
	struct passage *passage = arg;

	if (err != NULL) {
		fail(passage, err->code, err->message);
		return;
	}
	/* With no status, the backend does speak the client's family, and its refusal stands. */
	if (status != 0) {
		json_decref(passage->response);
		passage->response = response_take;
		passage->status = status;
		passage->answered = true;
		adapt_response(passage, response_take);
	}
	end(passage);
}

static void
translate(struct passage *passage)
{
	passage->translation = translation_start(
	    &(struct translation_request){ passage->hub, passage->backend, passage->reply,
		passage->message, passage->fault, passage->stateless, passage->patience_s },
	    on_translated, passage);
}

/* Only a refusal that comes before anything can have run leads to a second try. */
static bool
hints_at_other_family(const struct passage *passage)
{
	const json_t *error = json_object_get(passage->response, "error");
	json_int_t code = json_get_integer(error, "code", 0);
	bool is_opening =
	    text_equal(method_of(passage), passage->stateless ? "server/discover" : "initialize");
	bool was_refused =
	    passage->status == 400 || passage->status == 404 || passage->status == 405;

	if (rpc_kind_of(passage->message) != RPC_REQUEST || passage->streaming)
		return false;
	if (is_opening)
		return was_refused || error != NULL;
	if (!passage->stateless)
		return passage->status == 400 &&
		    (code == RPC_UNSUPPORTED_VERSION || code == RPC_HEADER_MISMATCH ||
			code == RPC_INVALID_PARAMS);
	return passage->status == 400 && code != RPC_HEADER_MISMATCH &&
	    code != RPC_MISSING_CAPABILITY && code != RPC_INVALID_PARAMS;
}

static void
keep_waiting(void *arg)
{
	struct passage *passage = arg;

	if (passage->patience_s > 0)
		timer_start(passage->silence, passage->patience_s);
}

/* In the handshake family, a dropped connection does not stop the work. */
static void
send_cancellation(const struct passage *passage)
{
	json_t *notice = rpc_notification("notifications/cancelled",
	    json_build("{s:O}", "requestId", json_object_get(passage->message, "id")));

	mcp_send_and_forget(passage->hub->http,
	    &(struct mcp_exchange_options){ .url = passage->url,
		.bearer = passage->backend->token,
		.headers = passage->headers,
		.message = notice });
	json_decref(notice);
}

static void
on_silence(void *arg)
{
	struct passage *passage = arg;
	char cause[100];
	bool sent = mcp_exchange_cancel(passage->exchange);

	passage->exchange = NULL;
	/* Without a session, the id could be another client's. */
	if (sent && !passage->answered && !passage->stateless && passage->in_session &&
	    rpc_kind_of(passage->message) == RPC_REQUEST)
		send_cancellation(passage);
	snprintf(cause, sizeof(cause), "it was silent for %g s (see --call-timeout)",
	    passage->patience_s);
	if (passage->answered)
		end(passage);
	else
		fail(passage, sent ? ERR_TIMEOUT : ERR_UNREACHABLE, cause);
}

/* The answer to server/discover is held back, since a refusal there means translating. */
static void
on_head(const struct http_response *response, void *arg)
{
	struct passage *passage = arg;
	const char *name, *value;

	passage->status = response->status;
	for (size_t cursor = 0; http_response_next_header(response, &cursor, &name, &value);)
		if (text_starts_with(name, "mcp-") || text_equal(name, "allow"))
			mcp_reply_header(passage->reply, name, value);
	if (response->status == 200 && http_is_event_stream(response) &&
	    !text_equal(method_of(passage), "server/discover"))
		passage->streaming = mcp_reply_open_stream(passage->reply);
}

static void
on_message(json_t *message, const char *event_id, void *arg)
{
	struct passage *passage = arg;
	enum rpc_kind kind = rpc_kind_of(message);

	passage->resumable |= event_id != NULL;
	/* The backend now waits for the client, and that may wait for a person. */
	if (kind == RPC_REQUEST && passage->patience_s > 0) {
		passage->patience_s =
		    fmax(passage->patience_s, passage->hub->options->confirm_timeout_s);
		keep_waiting(passage);
	}
	if (kind == RPC_RESPONSE) {
		adapt_response(passage, message);
		passage->answered = true;
	}
	if (kind != RPC_RESPONSE && passage->patience_s == 0)
		passage->streaming = mcp_reply_open_stream(passage->reply);
	if (passage->streaming) {
		mcp_reply_event(passage->reply, message, event_id, NULL);
	} else if (kind == RPC_RESPONSE) {
		json_decref(passage->response);
		passage->response = json_incref(message);
	}
}

static void
on_empty_event(const struct sse_reader *event, void *arg)
{
	struct passage *passage = arg;

	passage->resumable |= event->id.length > 0;
	if (passage->streaming && event->id.length > 0)
		mcp_reply_event(passage->reply, NULL, event->id.data,
		    event->retry.length > 0 ? event->retry.data : NULL);
}

/* Whether the client, given the reply as it is, would wait for an answer in vain. */
static bool
leaves_client_waiting(const struct passage *passage)
{
	if (rpc_kind_of(passage->message) != RPC_REQUEST || passage->answered)
		return false;
	if (passage->streaming)
		return !passage->resumable && passage->patience_s > 0;
	/* A 404 tells it to open a new session, unless an approval has begun our reply. */
	return passage->status != 404 || !passage->in_session ||
	    mcp_reply_is_streaming(passage->reply);
}

static void
fail_unanswered(struct passage *passage)
{
	bool refused = passage->status >= 300 && passage->status < 500;
	const char *advice = "";
	char cause[200];

	if (refused && passage->status < 400)
		advice = " (a redirect, so correct the backend's url)";
	else if (passage->status == 404 && passage->in_session)
		advice = " (it has forgotten the session, so connect again)";
	snprintf(cause, sizeof(cause), "it answered HTTP %d without a JSON-RPC response%s",
	    passage->status, advice);
	fail(passage, refused ? ERR_UNREACHABLE : ERR_OUTCOME_UNKNOWN,
	    passage->streaming ? "it closed the stream without an answer" : cause);
}

static void
on_complete(struct passage *passage)
{
	char cause[200];

	if (passage->status == 401 || (passage->status == 403 && !passage->answered)) {
		snprintf(cause, sizeof(cause),
		    "it refused the hub with HTTP %d, so give the backend block a token_file with a token that it takes",
		    passage->status);
		fail(passage, ERR_UNREACHABLE, cause);
	} else if (hints_at_other_family(passage)) {
		translate(passage);
	} else if (leaves_client_waiting(passage)) {
		fail_unanswered(passage);
	} else {
		end(passage);
	}
}

static void
on_exchanged(const struct http_response *response, void *arg)
{
	struct passage *passage = arg;

	passage->exchange = NULL;
	timer_stop(passage->silence);
	if (response->ending == HTTP_COMPLETE)
		on_complete(passage);
	else if (passage->answered)
		end(passage);
	else
		fail(passage, response->sent ? ERR_OUTCOME_UNKNOWN : ERR_UNREACHABLE,
		    response->failure);
}

void
passage_start(struct passage *passage, void (*done)(const struct passage_ending *ending, void *arg),
    void *arg)
{
	const struct backend *backend = passage->backend;

	passage->done = done;
	passage->arg = arg;
	if (backend->legacy_sse ||
	    (passage->stateless ? backend->lacks_stateless : backend->lacks_handshake)) {
		translate(passage);
		return;
	}
	passage->silence = timer_new(passage->hub->base, on_silence, passage);
	keep_waiting(passage);
	passage->exchange = mcp_exchange_start(passage->hub->http,
	    &(struct mcp_exchange_options){
		.method = passage->verb,
		.url = passage->url,
		.bearer = backend->token,
		.headers = passage->headers,
		.message = passage->message,
		.endless = passage->patience_s == 0,
		.head = on_head,
		.alive = keep_waiting,
		.received = on_message,
		.event = on_empty_event,
		.done = on_exchanged,
		.arg = passage,
	    });
}
