#include "hub/gate/connections.h"

#include "hub/core/events.h"
#include "hub/core/watchers.h"
#include "hub/exec/shared_call.h"
#include "hub/gate/call.h"
#include "hub/gate/call_state.h"
#include "hub/workspace/agent_request.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/tools/network.h"

#define MAX_CONNECTIONS 4096

struct connection {
	LIST_ENTRY(connection) link; /* from the newest to the oldest */
	struct hub *hub;
	struct origin origin;
	char *workspace;
	struct shared_wait *wait;
	bool was_held, keep_asking;
	/* For a client's command, once it is held. */
	struct timer *watch;
	struct subscription *subscription;
	const struct call_listener *listener;
	void *arg;
};

/* Whether the call started the command that connects, or waits on its terminal. */
static bool
waits_on(const struct call *call, const struct connection *connection)
{
	const struct origin *origin = &connection->origin;

	return call->state == CALL_RUNNING &&
	    text_equal(call->input.workspace, connection->workspace) &&
	    text_equal(call->input.who.name, origin->who.name) &&
	    (call->execution.id == origin->call ||
		text_equal(call_input_terminal(&call->input), origin->terminal));
}

const json_t *
call_connection_approval(const struct call *call)
{
	const struct connection *connection;
	const json_t *oldest = NULL, *approval;

	LIST_FOREACH(connection, &call->hub->connections, link)
		if (waits_on(call, connection) &&
		    (approval = shared_wait_approval(connection->wait)) != NULL)
			oldest = approval;
	return oldest;
}

void
call_follow_connections(struct call *call)
{
	const json_t *approval = call_connection_approval(call);

	if (approval == call->connection_approval)
		return;
	json_decref(call->connection_approval);
	call->connection_approval = json_incref((json_t *)approval);
	agent_request_pause(call->execution.request, approval != NULL);
	if (call->listener->connection_held != NULL)
		call->listener->connection_held(approval, call->arg);
}

void
call_keep_connections_pending(struct call *call)
{
	struct connection *connection;

	LIST_FOREACH(connection, &call->hub->connections, link)
		connection->keep_asking |= waits_on(call, connection);
}

static void
tell_waiting_calls(const struct connection *connection)
{
	struct call *call;

	LIST_FOREACH(call, &connection->hub->calls, link)
		if (waits_on(call, connection))
			call_follow_connections(call);
}

static void
connection_free(struct connection *connection)
{
	LIST_REMOVE(connection, link);
	connection->hub->connection_count--;
	if (connection->was_held)
		tell_waiting_calls(connection);
	if (connection->subscription != NULL)
		events_unsubscribe(connection->subscription);
	timer_free(connection->watch);
	free(connection->workspace);
	free(connection);
}

/*
 * A model reads nothing of a client's command until that ends, so a question that nothing shows
 * would hang it. The error is no denial, which the agent would keep for as long as the command
 * runs: a server's next attempt picks the answer up, as a rerun does.
 */
static void
refuse_if_unwatched(void *arg)
{
	struct connection *connection = arg;
	const json_t *approval = shared_wait_approval(connection->wait);
	struct error err;

	if (approval == NULL || watchers_show(connection->hub, connection->workspace))
		return;
	error_set(&err, ERR_BUSY,
	    "still pending approval. Ask the user to run `signalbox approve %s`, then run the command again",
	    json_get_text(approval, "id"));
	connection->listener->done(&(struct call_reply){ OUTCOME_NOT_SENT, &err }, connection->arg);
	connection->keep_asking = true;
	connection_cancel(connection);
}

static void
on_watcher_left(const struct hub_event *event UNUSED, void *connection)
{
	timer_start(((struct connection *)connection)->watch, 0);
}

static void
watch(struct connection *connection)
{
	if (connection->watch == NULL) {
		connection->watch =
		    timer_new(connection->hub->base, refuse_if_unwatched, connection);
		connection->subscription = events_subscribe(
		    connection->hub, EVENT_WATCHER_LEFT, on_watcher_left, connection);
	}
	timer_start(connection->watch, 0);
}

static void
on_held(const json_t *approval, void *arg)
{
	struct connection *connection = arg;

	connection->was_held = true;
	if (connection->origin.who.client[0] != '\0')
		watch(connection);
	connection->listener->held(approval, connection->arg);
	tell_waiting_calls(connection);
}

static void
on_done(const json_t *arguments UNUSED, const struct call_reply *reply, void *arg)
{
	struct connection *connection = arg;

	connection->listener->done(reply, connection->arg);
	connection_free(connection);
}

struct connection *
connection_ask(struct hub *hub, const struct connection_request *request,
    const struct call_listener *listener, void *arg, struct error *err)
{
	static const struct shared_listener shared = { on_held, on_done };

	if (hub->connection_count == MAX_CONNECTIONS) {
		error_set(
		    err, ERR_BUSY, "%d connections already wait for a verdict", MAX_CONNECTIONS);
		return NULL;
	}
	struct connection *connection = xmalloc(sizeof(*connection));
	json_t *arguments = json_build("{s:O?}", "host", request->host);
	struct shared_wait *wait = shared_wait_new(hub,
	    &(struct call_request){ &request->origin->who, NETWORK_CONNECT_TOOL, request->workspace,
		arguments, .by_hub = true, .connecting = request->command },
	    &shared, connection, err);

	json_decref(arguments);
	if (wait == NULL) {
		free(connection);
		return NULL;
	}
	*connection = (struct connection){ .hub = hub,
		.origin = *request->origin,
		.workspace = xstrdup(request->workspace),
		.wait = wait,
		.listener = listener,
		.arg = arg };
	LIST_INSERT_HEAD(&hub->connections, connection, link);
	hub->connection_count++;
	return connection;
}

void
connection_cancel(struct connection *connection)
{
	struct shared_wait *wait = connection->wait;
	bool keep_asking = connection->keep_asking;

	connection_free(connection);
	shared_wait_end(wait, keep_asking);
}
