#include "hub/api/chat.h"

#include <string.h>

#include "hub/auth/tickets.h"
#include "hub/gate/approvals.h"
#include "hub/workspace/agent_request.h"
#include "hub/workspace/chat_stream.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/link.h"

#define MAX_CURSOR 9e15
#define CHAT "/api/workspaces/{name}/chats/{id}"

/* A request that waits for an agent, with one of `forward` and `watch`. */
struct client {
	struct hub *hub;
	struct http_request *http;
	struct forward *forward;
	struct chat_watch *watch;
	struct timer *keep_alive;
	bool is_operator;
	bool streaming;
};

static void
client_free(void *arg)
{
	struct client *client = arg;

	forward_cancel(client->forward);
	chat_watch_cancel(client->watch);
	timer_free(client->keep_alive);
	free(client);
}

static void
on_keep_alive(void *arg)
{
	struct client *client = arg;

	http_stream_event(client->http, NULL, NULL);
	timer_start(client->keep_alive, CHAT_KEEP_ALIVE_S);
}

static struct client *
client_new(const struct exchange *exchange)
{
	struct client *client = xcalloc(1, sizeof(*client));

	client->hub = exchange->hub;
	client->http = exchange->http;
	client->is_operator = exchange->who.role == ROLE_OPERATOR;
	client->keep_alive = timer_new(exchange->hub->base, on_keep_alive, client);
	return client;
}

static void
client_wait(struct client *client, const struct error *err)
{
	if (client->watch != NULL || client->forward != NULL) {
		http_on_hangup(client->http, client_free, client);
		return;
	}
	http_reply_error(client->http, err);
	client_free(client);
}

static void
on_relayed(const struct forward_reply *reply, void *arg)
{
	struct client *client = arg;

	client->forward = NULL;
	if (reply->ending == FORWARD_ANSWERED)
		http_reply_json(
		    client->http, 200, json_incref(json_object_get(reply->body, "result")));
	else if (reply->ending == FORWARD_WRONG_FACTS)
		http_reply_errorf(
		    client->http, ERR_FAILED, "the agent gave an answer that makes no sense here");
	else
		http_reply_error(client->http, &reply->error);
	client_free(client);
}

void
chat_relay(
    const struct exchange *exchange, const char *action, json_t *arguments_take, double wait_s)
{
	struct hub *hub = exchange->hub;
	struct client *client = client_new(exchange);
	struct error err;
	const struct workspace *workspace =
	    chat_reach(hub, &exchange->who, exchange->params[0], &err);

	if (workspace != NULL)
		client->forward = forward_start(hub, workspace, LINK_OPERATOR,
		    chat_action(&exchange->who, action, arguments_take),
		    hub->options->call_timeout_s + wait_s, on_relayed, client);
	else
		json_decref(arguments_take);
	client_wait(client, &err);
}

static void
relay(const struct exchange *exchange, const char *action)
{
	chat_relay(exchange, action,
	    json_build("{s:s*, s:s*, s:O*}", "chat_id", exchange->params[1], "message_id",
		exchange->params[2], "body", exchange->body),
	    0);
}

static bool
on_accepted(json_t *receipt, void *arg)
{
	struct client *client = arg;

	http_reply_json(client->http, 202, json_incref(receipt));
	client->watch = NULL;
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
	timer_start(client->keep_alive, CHAT_KEEP_ALIVE_S);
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

	client->watch = NULL;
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
read_mode(const json_t *body, struct identity *who, struct error *err)
{
	const char *mode = json_get_text(body, "mode");

	if (mode != NULL && !tickets_mode_from_name(mode, &who->mode))
		return error_set(err, ERR_BAD_REQUEST, "\"mode\" must be auto, manual or bypass");
	if (who->mode == MODE_BYPASS && who->role != ROLE_OPERATOR)
		return error_set(err, ERR_FORBIDDEN,
		    "only the operator may choose bypass mode; use auto or manual");
	who->read_only |= text_equal(json_get_text(body, "agent"), "plan");
	return 0;
}

static void
send_message(const struct exchange *exchange)
{
	json_t *body = exchange->body;
	struct client *client = client_new(exchange);
	struct identity who = exchange->who;
	struct error err;

	if (check_types(body, &err) == 0 && read_mode(body, &who, &err) == 0)
		client->watch =
		    chat_watch_message(exchange->hub, &who, json_get_text(body, "workspace"),
			json_build(
			    "{s:s*, s:O}", "chat_id", json_get_text(body, "chat_id"), "body", body),
			json_get_bool(body, "stream", false)    ? &streamed
			    : json_get_bool(body, "wait", true) ? &whole
								: &detached,
			client, &err);
	client_wait(client, &err);
}

static void
get_events(const struct exchange *exchange)
{
	const char *follow = http_query(exchange->http, "follow");
	double after = 0;
	struct error err;

	if (exchange_query_number(exchange, "after", 0, MAX_CURSOR, &after, &err) == -1) {
		http_reply_error(exchange->http, &err);
	} else if (text_equal(follow, "true") || text_equal(follow, "1")) {
		struct client *client = client_new(exchange);

		client->watch =
		    chat_watch_events(exchange->hub, &exchange->who, exchange->params[0],
			exchange->params[1], (json_int_t)after, &streamed, client, &err);
		client_wait(client, &err);
	} else {
		chat_relay(exchange, "chat_events",
		    json_build("{s:s, s:{s:I}}", "chat_id", exchange->params[1], "body", "after",
			(json_int_t)after),
		    0);
	}
}

static void
list_chats(const struct exchange *exchange)
{
	relay(exchange, "chat_list");
}

static void
get_chat(const struct exchange *exchange)
{
	relay(exchange, "chat_get");
}

static void
update_chat(const struct exchange *exchange)
{
	relay(exchange, "chat_update");
}

static void
delete_chat(const struct exchange *exchange)
{
	relay(exchange, "chat_delete");
}

static void
stop_chat(const struct exchange *exchange)
{
	relay(exchange, "chat_stop");
}

static void
switch_message(const struct exchange *exchange)
{
	relay(exchange, "chat_switch");
}

static void
cancel_message(const struct exchange *exchange)
{
	relay(exchange, "chat_cancel");
}

static void
get_menu(const struct exchange *exchange)
{
	relay(exchange, "chat_menu");
}

const struct route chat_routes[] = {
	{ "POST", "/api/chat", ROLE_CALLER, HTTP_MAX_BODY_BYTES, send_message,
	    "Send a message to a workspace's chat." },
	{ "GET", "/api/workspaces/{name}/chats", ROLE_CALLER, 0, list_chats,
	    "List your chats, newest first." },
	{ "GET", CHAT, ROLE_CALLER, 0, get_chat, "Get a chat's state." },
	{ "POST", CHAT, ROLE_CALLER, KIB(4), update_chat,
	    "Rename a chat, or set its agent, model or effort." },
	{ "DELETE", CHAT, ROLE_CALLER, 0, delete_chat, "Delete a chat." },
	{ "GET", CHAT "/events", ROLE_CALLER, 0, get_events, "Read or follow a chat's events." },
	{ "POST", CHAT "/stop", ROLE_CALLER, 0, stop_chat, "Stop a chat's turn." },
	{ "POST", CHAT "/pending/{message}", ROLE_CALLER, KIB(4), switch_message,
	    "Switch a waiting message between steering and queued." },
	{ "DELETE", CHAT "/pending/{message}", ROLE_CALLER, 0, cancel_message,
	    "Cancel a waiting message." },
	{ "GET", "/api/workspaces/{name}/chat-menu", ROLE_CALLER, 0, get_menu,
	    "List a chat's agents and commands." },
	{ 0 },
};
