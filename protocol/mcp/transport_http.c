/*
 * A server at a URL. With Streamable HTTP a request is answered on its own POST. With legacy SSE
 * one GET stream names the URL to POST to, and carries every answer.
 */
#include <string.h>

#include "lib/clock.h"
#include "lib/http/url.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/mcp/http.h"
#include "protocol/mcp/message.h"
#include "protocol/mcp/refusal.h"
#include "protocol/mcp/transport.h"

#define RESUME_AFTER_S 0.5
/* A stream that lasted this long was cut for being idle, and is worth opening again. */
#define HEALTHY_STREAM_S 10

/* One message and its reply or, without a message, the GET stream. */
struct transfer {
	TAILQ_ENTRY(transfer) link;
	struct http_transport *owner;
	json_int_t send_id;
	json_t *message, *headers;
	struct mcp_exchange *exchange;
	double started_s;
	int status;
	bool accepted;   /* the server has taken the message: any further exchange only resumes */
	char *event_id;  /* where a stream that is cut can be resumed */
	json_t *refusal; /* the response to this request that came with an HTTP error */
	char *said;      /* the words of an HTTP error */
	struct timer *resume;
};

struct http_transport {
	struct mcp_transport transport;
	struct event_base *base;
	const struct mcp_client_options *options;
	struct mcp_inbox *inbox;
	bool legacy;
	char *post_url; /* NULL until a legacy server has named it */
	json_t *session_id, *version;
	TAILQ_HEAD(, transfer) transfers;
};

static void transfer_start(struct transfer *transfer);

/* Returns whether anything may have been sent. */
static bool
transfer_free(struct transfer *transfer)
{
	bool sent = mcp_exchange_cancel(transfer->exchange) || transfer->status != 0;

	TAILQ_REMOVE(&transfer->owner->transfers, transfer, link);
	timer_free(transfer->resume);
	json_decref(transfer->message);
	json_decref(transfer->headers);
	json_decref(transfer->refusal);
	free(transfer->said);
	free(transfer->event_id);
	free(transfer);
	return sent;
}

static bool
has_method(const json_t *message, const char *method)
{
	return text_equal(json_get_text(message, "method"), method);
}

static void
on_head(const struct http_response *response, void *arg)
{
	struct transfer *transfer = arg;

	transfer->status = response->status;
	if (has_method(transfer->message, "initialize") && !transfer->accepted) {
		const char *id = http_response_header(response, "mcp-session-id");

		json_decref(transfer->owner->session_id);
		transfer->owner->session_id = id != NULL ? json_text(id) : NULL;
	}
	transfer->accepted |= response->status < 300;
}

static void
note_event_id(struct transfer *transfer, const char *id)
{
	if (id == NULL || id[0] == '\0')
		return;
	free(transfer->event_id);
	transfer->event_id = xstrdup(id);
}

static void
on_received(json_t *message, const char *event_id, void *arg)
{
	struct transfer *transfer = arg;

	note_event_id(transfer, event_id);
	if (transfer->status < 300)
		mcp_inbox_add_message(transfer->owner->inbox, message);
	else if (transfer->refusal == NULL && transfer->send_id != 0 &&
	    json_get_integer(message, "id", 0) == transfer->send_id)
		transfer->refusal = json_incref(message);
}

static void
on_event(const struct sse_reader *event, void *arg)
{
	struct transfer *transfer = arg;
	struct http_transport *http = transfer->owner;
	struct error why;

	note_event_id(transfer, event->id.data);
	if (http->post_url != NULL || !text_equal(event->name.data, "endpoint"))
		return;
	http->post_url = url_resolve_within_origin(http->options->url, buf_text(&event->data));
	if (http->post_url == NULL) {
		error_set(&why, ERR_UNREACHABLE, "it names an endpoint at another origin");
		mcp_inbox_add(http->inbox, MCP_EVENT_CLOSED, 0, 0, &why);
		return;
	}
	TAILQ_FOREACH(transfer, &http->transfers, link)
		if (transfer->message != NULL)
			transfer_start(transfer);
}

static void
describe_status(const struct transfer *transfer, struct error *why)
{
	int status = transfer->status;
	const char *advice = "";

	if (status < 300)
		advice = ", but not in MCP";
	else if (status < 400)
		advice = ", a redirect, which is not followed (correct the URL)";
	else if (status == 401)
		advice = " (give it credentials in a header)";
	bool refused = !transfer->accepted && mcp_status_means_not_run(status);
	error_set(why, refused ? ERR_UNREACHABLE : ERR_OUTCOME_UNKNOWN, "it answered HTTP %d%s%s%s",
	    status, advice, transfer->said[0] != '\0' ? ": " : "", transfer->said);
}

static void
describe_ending(
    const struct transfer *transfer, const struct http_response *response, struct error *why)
{
	if (response->ending == HTTP_TOO_LARGE)
		error_set(why, ERR_TOO_LARGE, "%s", response->failure);
	else if (response->ending != HTTP_COMPLETE)
		error_set(why,
		    response->sent || transfer->accepted ? ERR_OUTCOME_UNKNOWN : ERR_UNREACHABLE,
		    "%s", response->failure);
	else if (response->status < 300 && http_is_event_stream(response))
		error_set(why, ERR_OUTCOME_UNKNOWN, "it closed the stream without an answer");
	else
		describe_status(transfer, why);
}

static void
end_message(struct transfer *transfer, int status, const struct error *why)
{
	struct mcp_inbox *inbox = transfer->owner->inbox;
	bool is_request = rpc_kind_of(transfer->message) == RPC_REQUEST;

	if (is_request && transfer->refusal != NULL)
		mcp_inbox_add_message(inbox, transfer->refusal);
	else if (transfer->send_id != 0 &&
	    !(is_request && transfer->owner->legacy && transfer->accepted))
		mcp_inbox_add(inbox, MCP_EVENT_ENDED, transfer->send_id, status, why);
}

/* The specification asks for 404, but the reference server and its many copies answer 400. */
static bool
is_expiry_status(int status)
{
	return status == 400 || status == 404;
}

static bool
may_have_expired(const struct transfer *transfer, const struct http_response *response)
{
	return response->ending == HTTP_COMPLETE && is_expiry_status(response->status) &&
	    !transfer->accepted && rpc_kind_of(transfer->message) == RPC_REQUEST &&
	    !has_method(transfer->message, "initialize") &&
	    !has_method(transfer->message, "server/discover") &&
	    !has_method(transfer->message, "subscriptions/listen");
}

/* Frees the transfer. Unless the session is `to_blame`, the request may have run. */
static void
end_refused(struct transfer *transfer, bool has_expired, bool to_blame)
{
	struct error why;

	describe_status(transfer, &why);
	if (to_blame)
		why.code = ERR_UNREACHABLE;
	else
		end_message(transfer, transfer->status, &why);
	if (has_expired)
		mcp_inbox_add(transfer->owner->inbox, to_blame ? MCP_EVENT_EXPIRED : MCP_EVENT_LOST,
		    transfer->send_id, transfer->status, &why);
	transfer_free(transfer);
}

/* A call may end its session as it fails, but then the two refusals differ. */
static void
on_probed(const struct http_response *response, void *arg)
{
	struct transfer *transfer = arg;
	bool has_expired = is_expiry_status(response->status);
	char *said = mcp_refusal_text(response);
	bool is_same = response->status == transfer->status && text_equal(said, transfer->said);

	free(said);
	transfer->exchange = NULL;
	end_refused(transfer, has_expired,
	    has_expired && (is_same || !has_method(transfer->message, "tools/call")));
}

/* What the official SDKs' transports say before any tool is reached. */
static bool
is_stock_refusal(const struct transfer *transfer)
{
	const char *said = transfer->said;

	if (transfer->refusal != NULL ||
	    json_object_get(transfer->headers, "Mcp-Session-Id") == NULL)
		return false;
	return transfer->status == 404
	    ? said[0] == '\0' || text_equal(said, "Session not found")
	    : text_equal(said, "Bad Request: No valid session ID provided");
}

static void
check_session(struct transfer *transfer)
{
	const struct http_transport *http = transfer->owner;

	if (is_stock_refusal(transfer)) {
		end_refused(transfer, true, true);
		return;
	}
	transfer->exchange = mcp_refusal_probe(http->options->http,
	    &(struct mcp_exchange_options){
		.url = http->post_url,
		.bearer = http->options->bearer,
		.use_proxy = http->options->use_proxy,
		.headers = transfer->headers,
		.message = transfer->message,
		.done = on_probed,
		.arg = transfer,
	    });
}

static void
on_resume(void *arg)
{
	transfer_start(arg);
}

/* A server may cut a request's stream once it has sent an id, and finish it on a GET. */
static bool
should_resume(const struct transfer *transfer, const struct http_response *response)
{
	if (transfer->owner->legacy || response->status != 200 || !http_is_event_stream(response) ||
	    response->ending == HTTP_TOO_LARGE)
		return false;
	if (transfer->message == NULL)
		return clock_steady_s() - transfer->started_s > HEALTHY_STREAM_S;
	return transfer->send_id != 0 && transfer->event_id != NULL &&
	    mcp_meta(transfer->message, MCP_META_VERSION) == NULL;
}

static void
on_done(const struct http_response *response, void *arg)
{
	struct transfer *transfer = arg;
	struct http_transport *http = transfer->owner;
	struct error why;

	transfer->exchange = NULL;
	if (should_resume(transfer, response)) {
		timer_start(transfer->resume, RESUME_AFTER_S);
		return;
	}
	if (response->ending == HTTP_COMPLETE)
		transfer->said = mcp_refusal_text(response);
	if (may_have_expired(transfer, response)) {
		check_session(transfer);
		return;
	}
	if (transfer->message != NULL) {
		describe_ending(transfer, response, &why);
		end_message(transfer, response->status, &why);
	} else if (http->legacy) {
		describe_ending(transfer, response, &why);
		mcp_inbox_add(http->inbox, MCP_EVENT_CLOSED, 0, response->status, &why);
	}
	transfer_free(transfer);
}

static void
transfer_start(struct transfer *transfer)
{
	const struct http_transport *http = transfer->owner;
	json_t *message = transfer->accepted ? NULL : transfer->message;

	if (transfer->event_id != NULL)
		json_object_set_new(
		    transfer->headers, "Last-Event-ID", json_text(transfer->event_id));
	transfer->started_s = clock_steady_s();
	transfer->exchange = mcp_exchange_start(http->options->http,
	    &(struct mcp_exchange_options){
		.url = message != NULL ? http->post_url : http->options->url,
		.bearer = http->options->bearer,
		.use_proxy = http->options->use_proxy,
		.headers = transfer->headers,
		.message = message,
		.takes_turns = true,
		.head = on_head,
		.received = on_received,
		.event = on_event,
		.done = on_done,
		.arg = transfer,
	    });
}

static json_t *
all_headers(const struct http_transport *http, const json_t *extra, bool in_session)
{
	json_t *headers = json_object();

	json_object_update(headers, (json_t *)http->options->headers);
	json_object_update(headers, (json_t *)extra);
	if (in_session && http->session_id != NULL)
		json_object_set(headers, "Mcp-Session-Id", http->session_id);
	return headers;
}

static void
http_send(
    struct mcp_transport *transport, json_int_t send_id, json_t *message, const json_t *headers)
{
	struct http_transport *http = (struct http_transport *)transport;
	struct transfer *transfer = xmalloc(sizeof(*transfer));
	bool in_session =
	    !has_method(message, "initialize") && mcp_meta(message, MCP_META_VERSION) == NULL;

	*transfer = (struct transfer){
		.owner = http,
		.send_id = send_id,
		.message = json_incref(message),
		.headers = all_headers(http, headers, in_session),
		.resume = timer_new(http->base, on_resume, transfer),
	};
	TAILQ_INSERT_TAIL(&http->transfers, transfer, link);
	json_decref(http->version);
	http->version = json_incref(json_object_get(headers, "MCP-Protocol-Version"));
	if (message == NULL || http->post_url != NULL)
		transfer_start(transfer);
}

static bool
http_drop(struct mcp_transport *transport, json_int_t send_id)
{
	struct http_transport *http = (struct http_transport *)transport;
	struct transfer *transfer;

	TAILQ_FOREACH(transfer, &http->transfers, link)
		if (transfer->send_id == send_id)
			return transfer_free(transfer);
	return true;
}

static void
http_listen(struct mcp_transport *transport, const json_t *headers)
{
	struct http_transport *http = (struct http_transport *)transport;
	struct transfer *transfer;

	TAILQ_FOREACH(transfer, &http->transfers, link)
		if (transfer->message == NULL)
			break;
	if (transfer != NULL)
		transfer_free(transfer);
	http_send(transport, 0, NULL, headers);
}

static void
end_session(const struct http_transport *http)
{
	json_t *headers = all_headers(http, NULL, true);

	if (http->version != NULL)
		json_object_set(headers, "MCP-Protocol-Version", http->version);
	mcp_send_and_forget(http->options->http,
	    &(struct mcp_exchange_options){
		.method = "DELETE",
		.url = http->options->url,
		.bearer = http->options->bearer,
		.use_proxy = http->options->use_proxy,
		.headers = headers,
	    });
	json_decref(headers);
}

static void
http_free(struct mcp_transport *transport)
{
	struct http_transport *http = (struct http_transport *)transport;

	for (struct transfer *transfer = TAILQ_FIRST(&http->transfers), *next; transfer != NULL;
	     transfer = next) {
		next = TAILQ_NEXT(transfer, link);
		transfer_free(transfer);
	}
	if (http->session_id != NULL && !http->legacy)
		end_session(http);
	json_decref(http->session_id);
	json_decref(http->version);
	free(http->post_url);
	free(http);
}

struct mcp_transport *
mcp_transport_http(struct event_base *base, const struct mcp_client_options *options, bool legacy,
    struct mcp_inbox *inbox)
{
	struct http_transport *http = xmalloc(sizeof(*http));

	*http = (struct http_transport){
		.transport = { http_send, http_drop, legacy ? NULL : http_listen, NULL, http_free },
		.base = base,
		.options = options,
		.inbox = inbox,
		.legacy = legacy,
		.post_url = legacy ? NULL : xstrdup(options->url),
	};
	TAILQ_INIT(&http->transfers);
	if (legacy)
		http_listen(&http->transport, NULL);
	return &http->transport;
}
