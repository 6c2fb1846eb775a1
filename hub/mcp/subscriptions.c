#include "hub/mcp/subscriptions.h"

#include "hub/core/events.h"
#include "lib/text.h"
#include "protocol/mcp/message.h"

#define MAX_SUBSCRIBERS 1024
#define KEEP_ALIVE_S 30
#define TOOL_EVENTS                                                                 \
	(EVENT_TOOLS_CHANGED | EVENT_WORKSPACE_REGISTERED | EVENT_POLICY_RELOADED | \
	    EVENT_APPROVAL_ENDED)

struct subscriber {
	struct hub *hub;
	struct subscription *events;
	struct mcp_pending pending;
	char *caller;
	char *workspace;      /* NULL if there is nothing that it may hear, or wants to */
	json_t *subscription; /* the request's id; NULL for a GET */
};

static void
subscriber_free(void *arg)
{
	struct subscriber *subscriber = arg;

	events_unsubscribe(subscriber->events);
	subscriber->hub->mcp_subscribers--;
	json_decref(subscriber->subscription);
	free(subscriber->caller);
	free(subscriber->workspace);
	free(subscriber);
}

static bool
changes_tools(const struct hub_event *event, const char *workspace)
{
	/* The listing that asked has probably ended, and the server starts at the next one. */
	if (event->kind == EVENT_APPROVAL_ENDED)
		return text_equal(event->change, "approved") &&
		    text_equal(json_get_text(event->data, "tool"), "server_start") &&
		    text_equal(json_get_text(event->data, "workspace"), workspace);
	return event->kind == EVENT_POLICY_RELOADED || text_equal(event->name, workspace);
}

static void
on_event(const struct hub_event *event, void *arg)
{
	struct subscriber *subscriber = arg;

	if (event->kind != EVENT_CALLER_REVOKED) {
		if (changes_tools(event, subscriber->workspace))
			mcp_reply_notify(
			    subscriber->pending.reply, mcp_tools_changed(subscriber->subscription));
	} else if (text_equal(event->name, subscriber->caller)) {
		mcp_reply_fill(&subscriber->pending, 200, NULL);
		subscriber_free(subscriber);
	}
}

void
mcp_subscribe(const struct mcp_message *request)
{
	const struct exchange *exchange = request->exchange;

	if (exchange->hub->mcp_subscribers == MAX_SUBSCRIBERS) {
		mcp_reply_add(request->reply, 503,
		    rpc_error(request->id, RPC_INTERNAL_ERROR,
			"%d clients already wait for changes of the tools; close some",
			MAX_SUBSCRIBERS));
		return;
	}
	if (!mcp_reply_open_stream(request->reply)) {
		mcp_reply_add(request->reply, 406,
		    rpc_error(request->id, RPC_INVALID_REQUEST,
			"the Accept header must name text/event-stream"));
		return;
	}
	struct subscriber *subscriber = xmalloc(sizeof(*subscriber));
	bool hears = request->workspace != NULL &&
	    caller_sees_workspace(&exchange->who, request->workspace) &&
	    (request->message == NULL || mcp_listens_for_tools(request->message));

	*subscriber = (struct subscriber){
		.hub = exchange->hub,
		.events = events_subscribe(exchange->hub,
		    EVENT_CALLER_REVOKED | (hears ? TOOL_EVENTS : 0), on_event, subscriber),
		.caller = xstrdup(exchange->who.name),
		.workspace = hears ? xstrdup(request->workspace) : NULL,
		.subscription = json_incref(request->id),
	};
	exchange->hub->mcp_subscribers++;
	mcp_reply_reserve(request->reply, &subscriber->pending, subscriber_free, subscriber);
	if (request->id != NULL)
		mcp_reply_notify(request->reply, mcp_acknowledgement(request->id, hears));
	mcp_reply_notify(request->reply, NULL);
	http_stream_keep_alive(exchange->http, KEEP_ALIVE_S);
}
