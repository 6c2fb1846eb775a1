#include "cli/mcp/subscriptions.h"

#include "lib/text.h"
#include "protocol/mcp/http.h"
#include "protocol/mcp/message.h"

struct tools_watch {
	struct http_client *http;
	struct mcp_pipe *pipe;
	const char *token;
	char *url; /* where the stream is open, or was refused; NULL if it is worth trying */
	struct mcp_exchange *stream;
	bool was_cut;          /* so a change may have been missed */
	bool has_handshake;    /* such a client is told unasked */
	json_t *subscriptions; /* the ids of a stateless client's */
};

static void
announce(const struct tools_watch *watch)
{
	if (watch->has_handshake)
		mcp_pipe_send(watch->pipe, mcp_tools_changed(NULL));
	for (size_t i = 0; i < json_array_size(watch->subscriptions); i++)
		mcp_pipe_send(
		    watch->pipe, mcp_tools_changed(json_array_get(watch->subscriptions, i)));
}

static void
on_head(const struct http_response *response, void *arg)
{
	const struct tools_watch *watch = arg;

	if (response->status == 200 && watch->was_cut)
		announce(watch);
}

static void
on_received(json_t *message, const char *event_id UNUSED, void *watch)
{
	if (text_equal(json_get_text(message, "method"), MCP_TOOLS_CHANGED))
		announce(watch);
}

static void
on_done(const struct http_response *response, void *arg)
{
	struct tools_watch *watch = arg;

	watch->stream = NULL;
	watch->was_cut = true;
	if (response->status == 405)
		return;
	free(watch->url);
	watch->url = NULL;
}

void
tools_watch_connect(struct tools_watch *watch, const char *url)
{
	if (text_equal(watch->url, url))
		return;
	watch->was_cut |= mcp_exchange_cancel(watch->stream);
	free(watch->url);
	watch->url = xstrdup(url);
	watch->stream = mcp_exchange_start(watch->http,
	    &(struct mcp_exchange_options){
		.url = url,
		.bearer = watch->token,
		.head = on_head,
		.received = on_received,
		.done = on_done,
		.arg = watch,
	    });
}

static void
unsubscribe(struct tools_watch *watch, const json_t *id)
{
	for (size_t i = json_array_size(watch->subscriptions); i-- > 0;)
		if (json_equal(json_array_get(watch->subscriptions, i), id))
			json_array_remove(watch->subscriptions, i);
}

bool
tools_watch_take(struct tools_watch *watch, json_t *message)
{
	const char *method = json_get_text(message, "method");
	json_t *id = json_object_get(message, "id");

	watch->has_handshake |= text_equal(method, "notifications/initialized");
	if (text_equal(method, "notifications/cancelled"))
		unsubscribe(
		    watch, json_object_get(json_object_get(message, "params"), "requestId"));
	if (!text_equal(method, "subscriptions/listen") || rpc_kind_of(message) != RPC_REQUEST)
		return false;
	if (mcp_listens_for_tools(message))
		json_array_append(watch->subscriptions, id);
	mcp_pipe_send(watch->pipe, mcp_acknowledgement(id, mcp_listens_for_tools(message)));
	return true;
}

struct tools_watch *
tools_watch_new(struct http_client *http, struct mcp_pipe *pipe, const char *token)
{
	struct tools_watch *watch = xmalloc(sizeof(*watch));

	*watch = (struct tools_watch){ http, pipe, token, .subscriptions = json_array() };
	return watch;
}

void
tools_watch_free(struct tools_watch *watch)
{
	mcp_exchange_cancel(watch->stream);
	json_decref(watch->subscriptions);
	free(watch->url);
	free(watch);
}
