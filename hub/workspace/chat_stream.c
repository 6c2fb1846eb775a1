#include "hub/workspace/chat_stream.h"

#include "hub/auth/tickets.h"
#include "hub/auth/tokens.h"
#include "hub/core/events.h"
#include "hub/workspace/agent_request.h"
#include "lib/text.h"
#include "protocol/link.h"

#define WORKSPACE_EVENTS \
	(EVENT_WORKSPACE_CHANGED | EVENT_WORKSPACE_REGISTERED | EVENT_WORKSPACE_REMOVED)

struct chat_stream {
	struct subscription *subscription;
	struct hub *hub;
	struct caller who;
	char *workspace, *chat_id;
	char *secret;     /* of the agent that is being followed */
	char *message_id; /* whose answer ends the stream, or NULL */
	char *ticket;     /* until the agent has taken it */
	json_int_t after;
	bool has_begun;
	struct agent_request *request;
	const struct chat_listener *listener;
	void *arg;
};

static int poll_events(struct chat_stream *stream, struct error *err);

bool
chat_is_served_by(const struct workspace *workspace)
{
	return workspace->is_our_agent && workspace->secret != NULL;
}

const struct workspace *
chat_reach(struct hub *hub, const struct caller *who, const char *name, struct error *err)
{
	const struct workspace *workspace = registry_reach(hub->registry, who, name, err);

	if (workspace == NULL || chat_is_served_by(workspace))
		return workspace;
	error_set(err, ERR_NOT_FOUND,
	    "the program that serves \"%s\" has no chat; serve the folder with `signalbox agent`",
	    name);
	return NULL;
}

/*
 * Who comes by a backend's path is another caller to a chat, and never the operator. Or it could
 * read what was said under looser rules, and a message that steers its turn could lift its own.
 */
json_t *
chat_action(const struct caller *who, const char *action, json_t *arguments_take)
{
	bool is_direct = who->via[0] == '\0';
	struct caller_id id = caller_id(who);

	json_object_set_new(arguments_take, "caller",
	    is_direct ? json_string(id.text) : json_sprintf("%s via %s", id.text, who->via));
	json_object_set_new(
	    arguments_take, "operator", json_boolean(is_direct && who->role == ROLE_OPERATOR));
	return json_build("{s:s, s:o}", "tool", action, "arguments", arguments_take);
}

void
chat_stream_cancel(struct chat_stream *stream)
{
	if (stream == NULL)
		return;
	if (!agent_request_cancel(stream->request) && stream->ticket != NULL)
		tickets_void(stream->hub, stream->ticket);
	events_unsubscribe(stream->subscription);
	free(stream->ticket);
	free(stream->workspace);
	free(stream->secret);
	free(stream->chat_id);
	free(stream->message_id);
	free(stream);
}

static void
end(struct chat_stream *stream, json_t *answer_take, const struct error *err)
{
	if (stream->chat_id != NULL && stream->has_begun)
		json_object_set_new(answer_take, "chat_id", json_string(stream->chat_id));
	stream->listener->ended(answer_take, err, stream->arg);
	json_decref(answer_take);
	chat_stream_cancel(stream);
}

static void
fail(struct chat_stream *stream, const struct error *err)
{
	end(stream, json_from_error(err), err);
}

static void
fail_for_agent(struct chat_stream *stream, const char *what_happened)
{
	bool has_message = stream->message_id != NULL || stream->ticket != NULL;
	struct error err;

	error_set(&err, has_message ? ERR_OUTCOME_UNKNOWN : ERR_UNREACHABLE,
	    "the agent of \"%s\" %s; the chat is kept, so go on with it once the agent is back",
	    stream->workspace, what_happened);
	fail(stream, &err);
}

/* A turn may take any time, so only the registry can tell that its agent will not answer. */
static void
on_workspace_event(struct chat_stream *stream, const struct hub_event *event)
{
	const char *name = event->name != NULL ? event->name : json_get_text(event->data, "name");

	if (!text_equal(name, stream->workspace))
		return;
	if (text_equal(event->change, "stale"))
		fail_for_agent(stream, "has stopped sending heartbeats");
	else if (event->kind == EVENT_WORKSPACE_REMOVED ||
	    (event->kind == EVENT_WORKSPACE_REGISTERED &&
		!text_equal(event->secret, stream->secret)))
		fail_for_agent(stream, "went away");
}

static void
on_hub_event(const struct hub_event *event, void *arg)
{
	struct chat_stream *stream = arg;
	bool is_stopping = event->kind == EVENT_HUB_STOPPING;
	struct error err;

	if (event->kind & WORKSPACE_EVENTS) {
		on_workspace_event(stream, event);
		return;
	}
	if (!is_stopping && !text_equal(event->name, stream->who.name))
		return;
	error_set(&err, is_stopping ? ERR_OUTCOME_UNKNOWN : ERR_UNAUTHORIZED,
	    "%s; the chat is kept, but its turn can call no more tools",
	    is_stopping ? "the hub is stopping" : TOKEN_REVOKED);
	fail(stream, &err);
}

static void
end_with_done(struct chat_stream *stream, const json_t *done)
{
	const char *reply = json_get_text(done, "reply");
	struct error err;

	if (json_to_error(done, &err))
		fail(stream, &err);
	else
		end(stream,
		    json_build("{s:s, s:s, s:s?, s:O*}", "chat_id", stream->chat_id, "reply",
			reply != NULL ? reply : "", "outcome", json_get_text(done, "outcome"),
			"data", json_object_get(done, "data")),
		    NULL);
}

static bool
answers_message(const struct chat_stream *stream, const json_t *event)
{
	const json_t *ids = json_object_get(event, "messages");

	for (size_t i = 0; i < json_array_size(ids); i++)
		if (text_equal(json_string_value(json_array_get(ids, i)), stream->message_id))
			return true;
	return false;
}

/* Returns whether the stream goes on. */
static bool
begin(struct chat_stream *stream, json_t *receipt)
{
	stream->has_begun = true;
	if (stream->listener->began == NULL || stream->listener->began(receipt, stream->arg))
		return true;
	chat_stream_cancel(stream);
	return false;
}

static void
on_events(const struct call_reply *reply, void *arg)
{
	struct chat_stream *stream = arg;
	const json_t *page = reply->result;
	struct error err;
	json_t *event;
	size_t i;

	stream->request = NULL;
	if (reply->outcome == OUTCOME_DONE && reply->error != NULL) {
		fail(stream, reply->error);
		return;
	}
	if (!json_is_array(json_object_get(page, "events"))) {
		fail_for_agent(stream, "went away");
		return;
	}
	if (!stream->has_begun && !begin(stream, NULL))
		return;
	json_array_foreach(json_object_get(page, "events"), i, event) {
		if (stream->listener->event != NULL && json_get_text(event, "type") != NULL) {
			json_object_set_new(event, "chat_id", json_string(stream->chat_id));
			stream->listener->event(event, stream->arg);
		}
		if (answers_message(stream, event)) {
			end_with_done(stream, event);
			return;
		}
	}
	stream->after = json_get_integer(page, "cursor", stream->after);
	if (poll_events(stream, &err) == -1)
		fail(stream, &err);
}

/* The first request does not wait, so that a chat that does not exist is told at once. */
static int
poll_events(struct chat_stream *stream, struct error *err)
{
	static const struct call_listener listener = { on_events };
	const struct workspace *workspace =
	    chat_reach(stream->hub, &stream->who, stream->workspace, err);

	if (workspace == NULL)
		return -1;
	stream->request = agent_request_start(stream->hub, workspace, LINK_OPERATOR,
	    chat_action(&stream->who, "chat_events",
		json_build("{s:s, s:{s:I, s:b, s:s*}}", "chat_id", stream->chat_id, "body", "after",
		    stream->after, "wait", stream->has_begun, "type",
		    stream->listener->event == NULL ? "done" : NULL)),
	    stream->has_begun ? 0 : stream->hub->options->call_timeout_s, &listener, stream);
	return 0;
}

static void
on_receipt(const struct call_reply *reply, void *arg)
{
	struct chat_stream *stream = arg;
	json_t *receipt = reply->result;
	struct error err;

	stream->request = NULL;
	if (reply->error != NULL) {
		fail(stream, reply->error);
		return;
	}
	stream->chat_id = xstrdup_or_null(json_get_text(receipt, "chat_id"));
	stream->message_id = xstrdup_or_null(json_get_text(receipt, "message_id"));
	stream->after = json_get_integer(receipt, "cursor", 0);
	if (stream->chat_id == NULL || stream->message_id == NULL) {
		error_set(&err, ERR_NOT_FOUND,
		    "the program that serves \"%s\" has no chat; serve the folder with `signalbox agent`",
		    stream->workspace);
		fail(stream, &err);
		return;
	}
	tickets_confirm(stream->hub, stream->ticket);
	free(stream->ticket);
	stream->ticket = NULL;
	if (begin(stream, receipt) && poll_events(stream, &err) == -1)
		fail(stream, &err);
}

static struct chat_stream *
stream_new(struct hub *hub, const struct caller *who, const char *workspace,
    const struct chat_listener *listener, void *arg)
{
	const struct workspace *served = registry_find(hub->registry, workspace);
	struct chat_stream *stream = xmalloc(sizeof(*stream));

	*stream = (struct chat_stream){ .hub = hub,
		.who = *who,
		.workspace = xstrdup(workspace),
		.secret = served != NULL ? xstrdup_or_null(served->secret) : NULL,
		.listener = listener,
		.arg = arg };
	stream->subscription = events_subscribe(hub,
	    EVENT_CALLER_REVOKED | EVENT_HUB_STOPPING | WORKSPACE_EVENTS, on_hub_event, stream);
	return stream;
}

struct chat_stream *
chat_stream_message(struct hub *hub, const struct caller *who, const char *name,
    json_t *arguments_take, const struct chat_listener *listener, void *arg, struct error *err)
{
	static const struct call_listener for_receipt = { on_receipt };
	const struct workspace *workspace = chat_reach(hub, who, name, err);
	char *ticket =
	    workspace != NULL ? tickets_issue(hub, who, name, workspace->secret, err) : NULL;

	if (ticket == NULL) {
		json_decref(arguments_take);
		return NULL;
	}
	struct chat_stream *stream = stream_new(hub, who, name, listener, arg);

	stream->ticket = ticket;
	json_object_set_new(arguments_take, "ticket", json_string(ticket));
	json_object_set_new(arguments_take, "mode", json_string(mode_name(who->mode)));
	stream->request = agent_request_start(hub, workspace, LINK_OPERATOR,
	    chat_action(who, "chat_send", arguments_take), hub->options->call_timeout_s,
	    &for_receipt, stream);
	return stream;
}

struct chat_stream *
chat_stream_events(struct hub *hub, const struct caller *who, const char *workspace,
    const char *chat_id, json_int_t after, const struct chat_listener *listener, void *arg,
    struct error *err)
{
	struct chat_stream *stream = stream_new(hub, who, workspace, listener, arg);

	stream->chat_id = xstrdup(chat_id);
	stream->after = after;
	if (poll_events(stream, err) == 0)
		return stream;
	chat_stream_cancel(stream);
	return NULL;
}
