#include "cli/mcp/subscriptions.h"

#include "lib/text.h"
#include "protocol/mcp/http.h"
#include "protocol/mcp/message.h"

struct bridge_subscriptions {
	struct http_client *http;
	struct stdio_lines *stdio;
	const char *token;
	char *url; /* where the stream is open, or was refused; NULL if it is worth trying */
	struct mcp_exchange *stream;
	bool was_disconnected; /* so a change may have been missed */
	bool has_handshake;    /* such a client is notified without subscribing */
	json_t *ids;           /* the ids of a stateless client's */
};

static void
notify_client(const struct bridge_subscriptions *subscriptions)
{
	if (subscriptions->has_handshake)
		stdio_lines_send(subscriptions->stdio, mcp_tools_changed(NULL));
	for (size_t i = 0; i < json_array_size(subscriptions->ids); i++)
		stdio_lines_send(
		    subscriptions->stdio, mcp_tools_changed(json_array_get(subscriptions->ids, i)));
}

static void
on_head(const struct http_response *response, void *arg)
{
	const struct bridge_subscriptions *subscriptions = arg;

	if (response->status == 200 && subscriptions->was_disconnected)
		notify_client(subscriptions);
}

static void
on_received(json_t *message, const char *event_id UNUSED, void *subscriptions)
{
	if (text_equal(json_get_text(message, "method"), MCP_TOOLS_CHANGED))
		notify_client(subscriptions);
}

static void
on_done(const struct http_response *response, void *arg)
{
	struct bridge_subscriptions *subscriptions = arg;

	subscriptions->stream = NULL;
	subscriptions->was_disconnected = true;
	if (response->status == 405)
		return;
	free(subscriptions->url);
	subscriptions->url = NULL;
}

void
bridge_subscriptions_connect(struct bridge_subscriptions *subscriptions, const char *url)
{
	if (text_equal(subscriptions->url, url))
		return;
	subscriptions->was_disconnected |= mcp_exchange_cancel(subscriptions->stream);
	free(subscriptions->url);
	subscriptions->url = xstrdup(url);
	subscriptions->stream = mcp_exchange_start(subscriptions->http,
	    &(struct mcp_exchange_options){
		.url = url,
		.bearer = subscriptions->token,
		.head = on_head,
		.received = on_received,
		.done = on_done,
		.arg = subscriptions,
	    });
}

static void
unsubscribe(struct bridge_subscriptions *subscriptions, const json_t *id)
{
	for (size_t i = json_array_size(subscriptions->ids); i-- > 0;)
		if (json_equal(json_array_get(subscriptions->ids, i), id))
			json_array_remove(subscriptions->ids, i);
}

bool
bridge_subscriptions_handle(struct bridge_subscriptions *subscriptions, json_t *message)
{
	const char *method = json_get_text(message, "method");
	json_t *id = json_object_get(message, "id");

	subscriptions->has_handshake |= text_equal(method, "notifications/initialized");
	if (text_equal(method, "notifications/cancelled"))
		unsubscribe(subscriptions,
		    json_object_get(json_object_get(message, "params"), "requestId"));
	if (!text_equal(method, "subscriptions/listen") || rpc_kind_of(message) != RPC_REQUEST)
		return false;
	if (mcp_listens_for_tools(message))
		json_array_append(subscriptions->ids, id);
	stdio_lines_send(
	    subscriptions->stdio, mcp_acknowledgement(id, mcp_listens_for_tools(message)));
	return true;
}

struct bridge_subscriptions *
bridge_subscriptions_new(struct http_client *http, struct stdio_lines *stdio, const char *token)
{
	struct bridge_subscriptions *subscriptions = xmalloc(sizeof(*subscriptions));

	*subscriptions = (struct bridge_subscriptions){ http, stdio, token, .ids = json_array() };
	return subscriptions;
}

void
bridge_subscriptions_free(struct bridge_subscriptions *subscriptions)
{
	mcp_exchange_cancel(subscriptions->stream);
	json_decref(subscriptions->ids);
	free(subscriptions->url);
	free(subscriptions);
}
