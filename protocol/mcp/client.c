#include "protocol/mcp/client.h"

#include <string.h>

#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/mcp/client_internal.h"
#include "protocol/mcp/http.h"
#include "protocol/mcp/message.h"

#define DEFAULT_OPEN_TIMEOUT_S 30
#define OLDEST_VERSION "2024-11-05"

/* Some old servers never answer a method that they do not know. */
#define STDIO_PROBE_S 1
#define HTTP_PROBE_S 5

static json_t *
stateless_meta(void)
{
	return json_build("{s:s, s:{}, s:o}", MCP_META_VERSION, MCP_STATELESS_VERSION,
	    MCP_META_CAPABILITIES, MCP_META_CLIENT, mcp_implementation());
}

static json_t *
handshake_headers(const struct mcp_client *client)
{
	return json_build(
	    "{s:O*}", "MCP-Protocol-Version", json_object_get(client->greeting, "protocolVersion"));
}

void
mcp_client_send(
    struct mcp_client *client, json_int_t send_id, json_t *message, const json_t *input_schema)
{
	if (client->stateless && rpc_kind_of(message) == RPC_REQUEST) {
		json_t *params = json_object_get(message, "params"), *meta = stateless_meta();

		json_object_update_missing(meta, json_object_get(params, "_meta"));
		json_object_set_new(params, "_meta", meta);
	}
	json_t *headers = client->stateless ? mcp_stateless_headers(message, input_schema)
					    : handshake_headers(client);

	client->transport->send(client->transport, send_id, message, headers);
	json_decref(headers);
	json_decref(message);
}

void
mcp_client_explain(struct mcp_client *client, struct error *err)
{
	if (client->transport != NULL && client->transport->explain != NULL)
		client->transport->explain(client->transport, err);
}

static void
free_transport(struct mcp_client *client)
{
	if (client->transport != NULL)
		client->transport->free(client->transport);
	client->transport = NULL;
	client->opening_id = 0;
	for (struct mcp_event *event; (event = mcp_inbox_take(&client->inbox)) != NULL;)
		mcp_event_free(event);
}

static void
new_transport(struct mcp_client *client)
{
	free_transport(client);
	client->transport = client->options.transport == MCP_STDIO
	    ? mcp_transport_stdio(client->base, &client->options, &client->inbox)
	    : mcp_transport_http(client->base, &client->options, client->legacy, &client->inbox);
}

static void
close_with_error(struct mcp_client *client, const struct error *why)
{
	/* That a guess at legacy SSE failed too says less than the first refusal did. */
	if (client->state != MCP_OPEN && client->legacy && client->options.transport == MCP_HTTP)
		why = &client->first_refusal;
	mcp_requests_fail_all(client, why);
	free_transport(client);
	timer_stop(client->deadline);
	timer_stop(client->step_timer);
	client->state = MCP_CLOSED;
	free(client->unreported_close);
	client->unreported_close = memcpy(xmalloc(sizeof(*why)), why, sizeof(*why));
	timer_start(client->inbox.reader, 0); /* last, so that the requests are told first */
}

static void
send_request(struct mcp_client *client, json_int_t send_id, const char *method, json_t *params_take)
{
	json_t *id = json_integer(send_id);

	mcp_client_send(client, send_id, rpc_request(id, method, params_take), NULL);
	json_decref(id);
}

/* Gives up on the present step of the opening, and returns the id for the next one's message. */
static json_int_t
next_step(struct mcp_client *client, enum mcp_state state)
{
	if (client->opening_id != 0)
		client->transport->drop(client->transport, client->opening_id);
	timer_stop(client->step_timer);
	client->state = state;
	client->opening_id = state == MCP_OPEN ? 0 : ++client->last_id;
	return client->opening_id;
}

static void
probe(struct mcp_client *client)
{
	client->stateless = true;
	send_request(client, next_step(client, MCP_PROBING), "server/discover", json_object());
	if (!client->probe_is_last)
		timer_start(client->step_timer,
		    client->options.transport == MCP_STDIO ? STDIO_PROBE_S : HTTP_PROBE_S);
}

static void
initialize(struct mcp_client *client)
{
	client->stateless = false;
	send_request(client, next_step(client, MCP_INITIALIZING), "initialize",
	    json_build("{s:s, s:{}, s:o}", "protocolVersion", MCP_HANDSHAKE_VERSION, "capabilities",
		"clientInfo", mcp_implementation()));
}

static void
on_step_timer(void *arg)
{
	struct mcp_client *client = arg;

	if (client->state == MCP_PROBING) {
		client->probe_unanswered = true;
		initialize(client);
		return;
	}
	if (client->transport == NULL) {
		client->legacy = client->options.transport == MCP_SSE;
		new_transport(client);
	}
	if (client->legacy || client->options.handshake_only)
		initialize(client);
	else
		probe(client);
}

static double
open_timeout_s(const struct mcp_client *client)
{
	double given = client->options.open_timeout_s;

	return given > 0 ? given : DEFAULT_OPEN_TIMEOUT_S;
}

static void
on_deadline(void *arg)
{
	struct mcp_client *client = arg;
	struct error why;

	error_set(&why, ERR_TIMEOUT, "it did not answer within %g s", open_timeout_s(client));
	mcp_client_explain(client, &why);
	close_with_error(client, &why);
}

static void
start_opening(struct mcp_client *client)
{
	client->state = MCP_STARTING;
	client->probe_unanswered = client->probe_is_last = false;
	json_decref(client->greeting);
	client->greeting = NULL;
	timer_start(client->deadline, open_timeout_s(client));
	timer_start(client->step_timer, 0);
}

static void
watch_tools(struct mcp_client *client)
{
	const json_t *capabilities = json_object_get(client->greeting, "capabilities");

	if (!json_get_bool(json_object_get(capabilities, "tools"), "listChanged", false))
		return;
	if (client->stateless) {
		send_request(client, ++client->last_id, "subscriptions/listen",
		    json_build("{s:{s:b}}", "notifications", "toolsListChanged", true));
	} else if (client->transport->listen != NULL) {
		json_t *headers = handshake_headers(client);
		client->transport->listen(client->transport, headers);
		json_decref(headers);
	}
}

static void
become_open(struct mcp_client *client)
{
	next_step(client, MCP_OPEN);
	timer_stop(client->deadline);
	client->opened_id = client->last_id;
	if (client->options.watch_tools)
		watch_tools(client);
	mcp_requests_send_waiting(client);
	if (client->options.opened != NULL)
		client->options.opened(client->options.arg);
}

static bool
offers_stateless(const json_t *result)
{
	const json_t *versions = json_object_get(result, "supportedVersions");

	for (size_t i = 0; i < json_array_size(versions); i++)
		if (text_equal(
			json_string_value(json_array_get(versions, i)), MCP_STATELESS_VERSION))
			return true;
	return false;
}

/* `status` is HTTP's, or 0. */
static void
opening_refused(struct mcp_client *client, int status, const struct error *why)
{
	if (client->probe_is_last) {
		close_with_error(client, &client->first_refusal);
	} else if (client->state == MCP_PROBING) {
		initialize(client);
	} else if (client->probe_unanswered) {
		client->first_refusal = *why;
		client->probe_is_last = true;
		probe(client);
	} else if (!client->legacy && (status == 404 || status == 405) &&
	    !mcp_requests_under_way(client)) {
		client->first_refusal = *why;
		client->legacy = true;
		new_transport(client);
		initialize(client);
	} else {
		close_with_error(client, why);
	}
}

static void
opening_answered(struct mcp_client *client, const json_t *response)
{
	struct error why;
	json_t *result = mcp_response_result(response, &why);
	const char *version = json_get_text(result, "protocolVersion");

	if (client->state == MCP_PROBING && offers_stateless(result)) {
		client->greeting = json_incref(result);
		become_open(client);
	} else if (client->state == MCP_INITIALIZING &&
	    (mcp_is_handshake_version(version) || text_equal(version, OLDEST_VERSION))) {
		client->greeting = json_incref(result);
		mcp_client_send(client, next_step(client, MCP_CONFIRMING),
		    rpc_notification("notifications/initialized", NULL), NULL);
	} else {
		if (result != NULL) {
			char *shown = text_escaped(version != NULL ? version : "none", 40);
			error_set(&why, ERR_FAILED, "its revision of MCP (%s) is unknown", shown);
			free(shown);
		}
		error_set(&why, ERR_FAILED, "it did not open a session: %s", why.message);
		opening_refused(client, 0, &why);
	}
}

static void
read_message(struct mcp_client *client, json_t *message)
{
	const char *method = json_get_text(message, "method");
	json_t *id = json_object_get(message, "id"), *params = json_object_get(message, "params");
	struct mcp_request *request;

	if (method == NULL) {
		if (client->opening_id != 0 && (double)client->opening_id == json_number_value(id))
			opening_answered(client, message);
		else if ((request = mcp_request_find(client, json_number_value(id))) != NULL)
			mcp_request_answered(request, message);
	} else if (id != NULL) {
		mcp_client_send(client, 0,
		    text_equal(method, "ping") ? rpc_result(id, json_object())
					       : rpc_error(id, RPC_UNKNOWN_METHOD,
						     "signalbox does not offer %.100s", method),
		    NULL);
	} else if (text_equal(method, "notifications/progress")) {
		request = mcp_request_find(client, json_get_number(params, "progressToken", 0));
		if (request != NULL)
			mcp_request_progressed(request, params);
	} else if (client->options.notified != NULL) {
		client->options.notified(message, client->options.arg);
	}
}

static bool
is_down(const struct mcp_event *event)
{
	return event->code == ERR_UNREACHABLE && event->status == 0;
}

/* Several requests may find out about one session, which is renewed once. */
static void
renew_session(struct mcp_client *client, const struct mcp_event *event)
{
	if (client->state == MCP_OPEN && event->send_id > client->opened_id)
		start_opening(client);
	else if (client->state == MCP_OPEN)
		mcp_requests_send_waiting(client);
}

static void
request_ended(struct mcp_client *client, const struct mcp_event *event, const struct error *why)
{
	struct mcp_request *request = mcp_request_find(client, (double)event->send_id);

	if (event->kind == MCP_EVENT_LOST ||
	    (event->kind == MCP_EVENT_EXPIRED && request != NULL && mcp_request_requeue(request))) {
		renew_session(client, event);
	} else if (request != NULL) {
		mcp_request_fail(request, why);
		if (is_down(event) && !mcp_requests_under_way(client))
			close_with_error(client, why);
	}
}

/* Some old servers exit on a method that they do not know, perhaps long after it was sent. */
static bool
probe_may_have_ended_it(const struct mcp_client *client)
{
	return (client->state == MCP_PROBING && !client->probe_is_last) ||
	    (client->state == MCP_INITIALIZING && client->probe_unanswered);
}

static void
read_event(struct mcp_client *client, const struct mcp_event *event)
{
	struct error why;

	if (event->kind == MCP_EVENT_MESSAGE) {
		read_message(client, event->message);
		return;
	}
	error_set(&why, event->code, "%s", event->reason);
	if (event->kind != MCP_EVENT_CLOSED && event->send_id != client->opening_id) {
		request_ended(client, event, &why);
	} else if (event->kind == MCP_EVENT_CLOSED && !is_down(event) &&
	    probe_may_have_ended_it(client)) {
		client->probe_unanswered = false;
		new_transport(client);
		initialize(client);
	} else if (event->kind == MCP_EVENT_CLOSED || is_down(event)) {
		close_with_error(client, &why);
	} else if (client->state == MCP_CONFIRMING) {
		become_open(client);
	} else {
		opening_refused(client, event->status, &why);
	}
}

/* One thing each time, with the owner's callback last, because that may free the client. */
static void
on_inbox(void *arg)
{
	struct mcp_client *client = arg;
	struct error *why = client->unreported_close;
	struct mcp_event *event;

	if (why != NULL) {
		client->unreported_close = NULL;
		timer_start(client->inbox.reader, 0);
		if (client->options.closed != NULL)
			client->options.closed(why, client->options.arg);
		free(why);
	} else if ((event = mcp_inbox_take(&client->inbox)) != NULL) {
		timer_start(client->inbox.reader, 0);
		read_event(client, event);
		mcp_event_free(event);
	}
}

struct mcp_client *
mcp_client_new(struct event_base *base, const struct mcp_client_options *options)
{
	struct mcp_client *client = xcalloc(1, sizeof(*client));

	client->base = base;
	client->options = *options;
	client->options.url = xstrdup_or_null(options->url);
	client->options.bearer = xstrdup_or_null(options->bearer);
	client->options.headers = json_deep_copy(options->headers);
	client->inbox.reader = timer_new(base, on_inbox, client);
	client->deadline = timer_new(base, on_deadline, client);
	client->step_timer = timer_new(base, on_step_timer, client);
	STAILQ_INIT(&client->inbox.events);
	TAILQ_INIT(&client->requests);
	return client;
}

void
mcp_client_free(struct mcp_client *client)
{
	if (client == NULL)
		return;
	mcp_requests_cancel_all(client);
	free_transport(client);
	timer_free(client->inbox.reader);
	timer_free(client->deadline);
	timer_free(client->step_timer);
	json_decref(client->greeting);
	json_decref((json_t *)client->options.headers);
	free((char *)client->options.url);
	free((char *)client->options.bearer);
	free(client->unreported_close);
	free(client);
}

void
mcp_client_open(struct mcp_client *client)
{
	if (client->state == MCP_CLOSED)
		start_opening(client);
}

void
mcp_client_close(struct mcp_client *client, const struct error *why)
{
	if (client->state != MCP_CLOSED)
		close_with_error(client, why);
}

size_t
mcp_client_message_count(const struct mcp_client *client)
{
	return client->inbox.message_count;
}

json_t *
mcp_client_greeting(const struct mcp_client *client)
{
	return client->state == MCP_OPEN ? client->greeting : NULL;
}

bool
mcp_client_is_stateless(const struct mcp_client *client)
{
	return client->stateless;
}

bool
mcp_client_is_legacy_sse(const struct mcp_client *client)
{
	return client->legacy;
}
