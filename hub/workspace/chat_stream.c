#include "hub/workspace/chat_stream.h"

#include "hub/auth/tickets.h"
#include "hub/workspace/agent_request.h"
#include "lib/text.h"
#include "protocol/link.h"

struct chat_watch {
	LIST_ENTRY(chat_watch) link;
	struct hub *hub;
	struct identity who;
	char *workspace, *chat_id;
	char *message_id; /* whose answer ends the watch, or NULL */
	char *ticket;     /* until the agent has taken it */
	json_int_t after;
	bool has_begun;
	struct forward *forward;
	const struct chat_listener *listener;
	void *arg;
};

static int poll_events(struct chat_watch *watch, struct error *err);

bool
chat_is_served_by(const struct workspace *workspace)
{
	return workspace->checks_facts && workspace->secret != NULL;
}

const struct workspace *
chat_reach(struct hub *hub, const struct identity *who, const char *name, struct error *err)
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
chat_action(const struct identity *who, const char *action, json_t *arguments_take)
{
	bool is_direct = who->via[0] == '\0';

	json_object_set_new(arguments_take, "caller",
	    is_direct ? json_string(who->name) : json_sprintf("%s via %s", who->name, who->via));
	json_object_set_new(
	    arguments_take, "operator", json_boolean(is_direct && who->role == ROLE_OPERATOR));
	return json_build("{s:s, s:o}", "tool", action, "arguments", arguments_take);
}

void
chat_watch_cancel(struct chat_watch *watch)
{
	if (watch == NULL)
		return;
	if (!forward_cancel(watch->forward) && watch->ticket != NULL)
		tickets_void(watch->hub, watch->ticket);
	LIST_REMOVE(watch, link);
	free(watch->ticket);
	free(watch->workspace);
	free(watch->chat_id);
	free(watch->message_id);
	free(watch);
}

static void
end(struct chat_watch *watch, json_t *answer_take, const struct error *err)
{
	if (watch->chat_id != NULL && watch->has_begun)
		json_object_set_new(answer_take, "chat_id", json_string(watch->chat_id));
	watch->listener->ended(answer_take, err, watch->arg);
	json_decref(answer_take);
	chat_watch_cancel(watch);
}

static void
fail(struct chat_watch *watch, const struct error *err)
{
	end(watch, json_from_error(err), err);
}

void
chat_watches_end(struct hub *hub, const char *caller, enum error_code code, const char *cause)
{
	struct error err;

	error_set(&err, code, "%s; the chat is kept, but its turn can call no more tools", cause);
	for (struct chat_watch *watch = LIST_FIRST(&hub->chat_watches), *next; watch != NULL;
	     watch = next) {
		next = LIST_NEXT(watch, link);
		if (caller == NULL || text_equal(caller, watch->who.name))
			fail(watch, &err);
	}
}

static void
end_with_done(struct chat_watch *watch, const json_t *done)
{
	const char *reply = json_get_text(done, "reply");
	struct error err;

	if (json_to_error(done, &err))
		fail(watch, &err);
	else
		end(watch,
		    json_build("{s:s, s:s, s:s?, s:O*}", "chat_id", watch->chat_id, "reply",
			reply != NULL ? reply : "", "outcome", json_get_text(done, "outcome"),
			"data", json_object_get(done, "data")),
		    NULL);
}

static bool
answers_message(const struct chat_watch *watch, const json_t *event)
{
	const json_t *ids = json_object_get(event, "messages");

	for (size_t i = 0; i < json_array_size(ids); i++)
		if (text_equal(json_string_value(json_array_get(ids, i)), watch->message_id))
			return true;
	return false;
}

/* Returns whether the watch goes on. */
static bool
begin(struct chat_watch *watch, json_t *receipt)
{
	watch->has_begun = true;
	if (watch->listener->began == NULL || watch->listener->began(receipt, watch->arg))
		return true;
	chat_watch_cancel(watch);
	return false;
}

static void
on_events(const struct forward_reply *reply, void *arg)
{
	struct chat_watch *watch = arg;
	const json_t *page = json_object_get(reply->body, "result");
	struct error err;
	json_t *event;
	size_t i;

	watch->forward = NULL;
	if (reply->ending == FORWARD_FAILED) {
		fail(watch, &reply->error);
		return;
	}
	if (reply->ending != FORWARD_ANSWERED || !json_is_array(json_object_get(page, "events"))) {
		error_set(&err, watch->message_id != NULL ? ERR_OUTCOME_UNKNOWN : ERR_UNREACHABLE,
		    "the agent of \"%s\" went away; the chat is kept, so go on with it once the agent is back",
		    watch->workspace);
		fail(watch, &err);
		return;
	}
	if (!watch->has_begun && !begin(watch, NULL))
		return;
	json_array_foreach(json_object_get(page, "events"), i, event) {
		if (watch->listener->event != NULL && json_get_text(event, "type") != NULL) {
			json_object_set_new(event, "chat_id", json_string(watch->chat_id));
			watch->listener->event(event, watch->arg);
		}
		if (answers_message(watch, event)) {
			end_with_done(watch, event);
			return;
		}
	}
	watch->after = json_get_integer(page, "cursor", watch->after);
	if (poll_events(watch, &err) == -1)
		fail(watch, &err);
}

/* The first request does not wait, so that a chat that does not exist is told at once. */
static int
poll_events(struct chat_watch *watch, struct error *err)
{
	const struct workspace *workspace =
	    chat_reach(watch->hub, &watch->who, watch->workspace, err);

	if (workspace == NULL)
		return -1;
	watch->forward = forward_start(watch->hub, workspace, LINK_OPERATOR,
	    chat_action(&watch->who, "chat_events",
		json_build("{s:s, s:{s:I, s:b, s:s*}}", "chat_id", watch->chat_id, "body", "after",
		    watch->after, "wait", watch->has_begun, "type",
		    watch->listener->event == NULL ? "done" : NULL)),
	    watch->has_begun ? 0 : watch->hub->options->call_timeout_s, on_events, watch);
	return 0;
}

static void
on_receipt(const struct forward_reply *reply, void *arg)
{
	struct chat_watch *watch = arg;
	json_t *receipt = json_object_get(reply->body, "result");
	struct error err;

	watch->forward = NULL;
	if (reply->ending != FORWARD_ANSWERED && reply->ending != FORWARD_WRONG_FACTS) {
		fail(watch, &reply->error);
		return;
	}
	watch->chat_id = xstrdup_or_null(json_get_text(receipt, "chat_id"));
	watch->message_id = xstrdup_or_null(json_get_text(receipt, "message_id"));
	watch->after = json_get_integer(receipt, "cursor", 0);
	if (watch->chat_id == NULL || watch->message_id == NULL) {
		error_set(&err, ERR_NOT_FOUND,
		    "the program that serves \"%s\" has no chat; serve the folder with `signalbox agent`",
		    watch->workspace);
		fail(watch, &err);
		return;
	}
	tickets_confirm(watch->hub, watch->ticket);
	free(watch->ticket);
	watch->ticket = NULL;
	if (begin(watch, receipt) && poll_events(watch, &err) == -1)
		fail(watch, &err);
}

static struct chat_watch *
watch_new(struct hub *hub, const struct identity *who, const char *workspace,
    const struct chat_listener *listener, void *arg)
{
	struct chat_watch *watch = xmalloc(sizeof(*watch));

	*watch = (struct chat_watch){ .hub = hub,
		.who = *who,
		.workspace = xstrdup(workspace),
		.listener = listener,
		.arg = arg };
	LIST_INSERT_HEAD(&hub->chat_watches, watch, link);
	return watch;
}

struct chat_watch *
chat_watch_message(struct hub *hub, const struct identity *who, const char *name,
    json_t *arguments_take, const struct chat_listener *listener, void *arg, struct error *err)
{
	const struct workspace *workspace = chat_reach(hub, who, name, err);
	char *ticket = workspace != NULL ? tickets_issue(hub, who, workspace, err) : NULL;

	if (ticket == NULL) {
		json_decref(arguments_take);
		return NULL;
	}
	struct chat_watch *watch = watch_new(hub, who, name, listener, arg);

	watch->ticket = ticket;
	json_object_set_new(arguments_take, "ticket", json_string(ticket));
	json_object_set_new(arguments_take, "mode", json_string(tickets_mode_name(who->mode)));
	watch->forward = forward_start(hub, workspace, LINK_OPERATOR,
	    chat_action(who, "chat_send", arguments_take), hub->options->call_timeout_s, on_receipt,
	    watch);
	return watch;
}

struct chat_watch *
chat_watch_events(struct hub *hub, const struct identity *who, const char *workspace,
    const char *chat_id, json_int_t after, const struct chat_listener *listener, void *arg,
    struct error *err)
{
	struct chat_watch *watch = watch_new(hub, who, workspace, listener, arg);

	watch->chat_id = xstrdup(chat_id);
	watch->after = after;
	if (poll_events(watch, err) == 0)
		return watch;
	chat_watch_cancel(watch);
	return NULL;
}
