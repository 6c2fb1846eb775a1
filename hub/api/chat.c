/* POST /api/chat, and the routes below a workspace's chats. */
#include <string.h>

#include "hub/api/agent_action.h"
#include "hub/api/routes.h"
#include "hub/auth/tickets.h"
#include "hub/gate/approvals.h"
#include "hub/workspace/chat_stream.h"
#include "lib/text.h"
#include "protocol/chat.h"

#define MAX_CURSOR 9e15
#define CHAT "/api/workspaces/{name}/chats/{id}"

/* A request that follows a chat. */
struct client {
	struct hub *hub;
	struct http_request *http;
	struct chat_stream *stream;
	bool is_operator;
	bool streaming;
};

static void
client_free(void *arg)
{
	struct client *client = arg;

	chat_stream_cancel(client->stream);
	free(client);
}

static struct client *
client_new(const struct exchange *exchange)
{
	struct client *client = xcalloc(1, sizeof(*client));

	client->hub = exchange->hub;
	client->http = exchange->http;
	client->is_operator = exchange->who.role == ROLE_OPERATOR;
	return client;
}

/* Fails if its stream could not be started. */
static int
client_wait(struct client *client)
{
	if (client->stream == NULL) {
		client_free(client);
		return -1;
	}
	http_on_hangup(client->http, client_free, client);
	return 0;
}

static int
relay(const struct exchange *exchange, struct error *err)
{
	return agent_action_as_caller(exchange,
	    json_build("{s:s*, s:s*, s:O*}", "chat_id", exchange->params[1], "message_id",
		exchange->params[2], "body", exchange->body),
	    0, err);
}

static bool
on_accepted(json_t *receipt, void *arg)
{
	struct client *client = arg;

	http_reply_json(client->http, 202, json_incref(receipt));
	client->stream = NULL;
	client_free(client);
	return false;
}

static bool
on_stream_began(json_t *receipt, void *arg)
{
	struct client *client = arg;

	client->streaming = true;
	http_stream_start(client->http);
	http_stream_event(client->http, receipt != NULL ? "accepted" : NULL, receipt);
	http_stream_keep_alive(client->http, CHAT_KEEP_ALIVE_S);
	return true;
}

/* A chat's own copy has no preview, which could quote a file that its caller may not read. */
static json_t *
with_whole_card(const struct client *client, json_t *event)
{
	json_t *card = client->is_operator
	    ? approvals_find_card(
		  client->hub, json_get_text(json_object_get(event, "approval"), "id"))
	    : NULL;

	if (card == NULL)
		return json_incref(event);
	json_t *copy = json_copy(event);
	json_object_set(copy, "approval", card);
	return copy;
}

static void
on_event(json_t *event, void *arg)
{
	struct client *client = arg;
	const char *type = json_get_text(event, "type");

	/* The name goes on a line of its own, and comes from another program. */
	if (type[strspn(type, "abcdefghijklmnopqrstuvwxyz_")] != '\0')
		return;
	json_t *shown = with_whole_card(client, event);
	http_stream_event(client->http, type, shown);
	json_decref(shown);
}

static void
on_ended(json_t *answer, const struct error *err, void *arg)
{
	struct client *client = arg;

	client->stream = NULL;
	if (!client->streaming) {
		http_reply_json(client->http, err != NULL ? error_code_status(err->code) : 200,
		    json_incref(answer));
	} else {
		if (err != NULL)
			http_stream_event(client->http, "error", answer);
		http_stream_end(client->http);
	}
	client_free(client);
}

static const struct chat_listener whole = { .ended = on_ended };
static const struct chat_listener detached = { .began = on_accepted, .ended = on_ended };
static const struct chat_listener streamed = { on_stream_began, on_event, on_ended };

static int
check_types(const json_t *body, struct error *err)
{
	static const char *const texts[] = { "workspace", "chat_id", "mode", "agent" };
	static const char *const switches[] = { "queue", "stream", "wait" };

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		const json_t *value = json_object_get(body, texts[i]);

		if (value != NULL && !json_is_null(value) && json_get_text(body, texts[i]) == NULL)
			return error_set(err, ERR_BAD_REQUEST, "\"%s\" must be text, not %s",
			    texts[i], json_type_phrase(value));
	}
	for (size_t i = 0; i < COUNT_OF(switches); i++) {
		const json_t *value = json_object_get(body, switches[i]);

		if (value != NULL && !json_is_null(value) && !json_is_boolean(value))
			return error_set(
			    err, ERR_BAD_REQUEST, "\"%s\" must be true or false", switches[i]);
	}
	if (json_get_text(body, "workspace") == NULL)
		return error_set(
		    err, ERR_BAD_REQUEST, "missing \"workspace\"; GET /api/workspaces lists them");
	return 0;
}

static int
read_mode(const json_t *body, struct caller *who, struct error *err)
{
	const char *mode = json_get_text(body, "mode");

	if (mode != NULL && !mode_from_name(mode, &who->mode))
		return error_set(err, ERR_BAD_REQUEST, "\"mode\" must be auto, manual or bypass");
	if (who->mode == MODE_BYPASS && who->role != ROLE_OPERATOR)
		return error_set(err, ERR_FORBIDDEN,
		    "only the operator may choose bypass mode; use auto or manual");
	who->read_only |= text_equal(json_get_text(body, "agent"), "plan");
	return 0;
}

static int
send_message(const struct exchange *exchange, struct error *err)
{
	json_t *body = exchange->body;
	struct caller who = exchange->who;

	if (check_types(body, err) == -1 || read_mode(body, &who, err) == -1)
		return -1;
	const struct chat_listener *unstreamed =
	    json_get_bool(body, "wait", true) ? &whole : &detached;
	struct client *client = client_new(exchange);

	client->stream = chat_stream_message(exchange->hub, &who, json_get_text(body, "workspace"),
	    json_build("{s:s*, s:O}", "chat_id", json_get_text(body, "chat_id"), "body", body),
	    json_get_bool(body, "stream", false) ? &streamed : unstreamed, client, err);
	return client_wait(client);
}

static int
get_events(const struct exchange *exchange, struct error *err)
{
	const char *follow = http_query(exchange->http, "follow");
	double after = 0;

	if (exchange_query_number(exchange, "after", 0, MAX_CURSOR, &after, err) == -1)
		return -1;
	if (!text_equal(follow, "true") && !text_equal(follow, "1"))
		return agent_action_as_caller(exchange,
		    json_build("{s:s, s:{s:I}}", "chat_id", exchange->params[1], "body", "after",
			(json_int_t)after),
		    0, err);
	struct client *client = client_new(exchange);

	client->stream = chat_stream_events(exchange->hub, &exchange->who, exchange->params[0],
	    exchange->params[1], (json_int_t)after, &streamed, client, err);
	return client_wait(client);
}

/* To know a ticket is proof enough to void it. */
static int
take_ticket_back(const struct exchange *exchange, struct error *err UNUSED)
{
	tickets_void(exchange->hub, json_get_text(exchange->body, "ticket"));
	return exchange_reply_status(exchange, "ok");
}

const struct route chat_routes[] = {
	{ "POST", "/api/chat", ROLE_CALLER, HTTP_MAX_BODY_BYTES, send_message,
	    "Send a message to a workspace's chat." },
	{ "GET", "/api/workspaces/{name}/chats", ROLE_CALLER, 0, relay,
	    "List your chats, newest first.", "chat_list" },
	{ "GET", CHAT, ROLE_CALLER, 0, relay, "Get a chat's state.", "chat_get" },
	{ "POST", CHAT, ROLE_CALLER, KIB(4), relay,
	    "Rename a chat, set its agent, model or effort, or make its mode stricter.",
	    "chat_update" },
	{ "DELETE", CHAT, ROLE_CALLER, 0, relay, "Delete a chat.", "chat_delete" },
	{ "GET", CHAT "/events", ROLE_CALLER, 0, get_events, "Read or follow a chat's events.",
	    "chat_events" },
	{ "POST", CHAT "/stop", ROLE_CALLER, 0, relay, "Stop a chat's turn.", "chat_stop" },
	{ "POST", CHAT "/pending/{message}", ROLE_CALLER, KIB(4), relay,
	    "Switch a waiting message between steering and queued.", "chat_switch" },
	{ "DELETE", CHAT "/pending/{message}", ROLE_CALLER, 0, relay, "Cancel a waiting message.",
	    "chat_cancel" },
	{ "GET", "/api/workspaces/{name}/chat-menu", ROLE_CALLER, 0, relay,
	    "List a chat's agents and commands.", "chat_menu" },
	{ "POST", CHAT_TICKET_RETURN_ROUTE, ROLE_AGENT, KIB(4), take_ticket_back,
	    "Give back a chat's ticket; for agents." },
	{ 0 },
};
