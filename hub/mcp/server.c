#include "hub/mcp/server.h"

#include <string.h>

#include "hub/mcp/subscriptions.h"
#include "hub/mcp/tools_call.h"
#include "hub/mcp/tools_list.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/mcp/message.h"

#define MAX_BATCH 100

#define INSTRUCTIONS                                                                                \
	"signalbox reaches the terminals and files of the user's open workspaces. A policy allows " \
	"or denies each call, or asks the user. Do not work around a denial: tell the user."

static void
succeed(const struct mcp_message *request, json_t *result_take)
{
	if (request->stateless)
		mcp_result_make_stateless(result_take, json_get_text(request->message, "method"));
	mcp_reply_add(request->reply, 200, rpc_result(request->id, result_take));
}

/* Only a workspace's own servers make the list change. */
static json_t *
capabilities(const struct mcp_message *request)
{
	return json_build(
	    "{s:{s:o*}}", "tools", "listChanged", request->workspace != NULL ? json_true() : NULL);
}

/*
 * The session id only keeps clients' request ids apart for cancelling. Any id is accepted, or
 * none, so that a client survives a restart of the hub.
 */
static void
initialize(const struct mcp_message *request)
{
	const char *version = json_get_text(request->params, "protocolVersion");
	char *session = secret_new("", 26);

	http_add_header(request->exchange->http, "Mcp-Session-Id", session);
	free(session);
	succeed(request,
	    json_build("{s:s, s:o, s:o, s:s}", "protocolVersion",
		mcp_is_handshake_version(version) ? version : MCP_HANDSHAKE_VERSION, "capabilities",
		capabilities(request), "serverInfo", mcp_implementation(), "instructions",
		INSTRUCTIONS));
}

static void
discover(const struct mcp_message *request)
{
	succeed(request,
	    json_build("{s:o, s:o, s:s, s:{s:o}}", "supportedVersions", mcp_versions(),
		"capabilities", capabilities(request), "instructions", INSTRUCTIONS, "_meta",
		MCP_META_SERVER, mcp_implementation()));
}

static void
ping(const struct mcp_message *request)
{
	succeed(request, json_object());
}

static void
list_tools(const struct mcp_message *request)
{
	if (request->workspace != NULL)
		mcp_tools_list_bound(request, mcp_tools_list(request->exchange, false));
	else
		succeed(
		    request, json_build("{s:o}", "tools", mcp_tools_list(request->exchange, true)));
}

static const struct {
	const char *name;
	bool in_handshake, in_stateless;
	void (*handle)(const struct mcp_message *request);
} methods[] = {
	{ "tools/call", true, true, mcp_tools_call },
	{ "tools/list", true, true, list_tools },
	{ "initialize", true, false, initialize },
	{ "ping", true, false, ping },
	{ "server/discover", false, true, discover },
	{ "subscriptions/listen", false, true, mcp_subscribe },
};

static void
take_request(const struct mcp_message *request, const char *method)
{
	for (size_t i = 0; i < COUNT_OF(methods); i++) {
		if (text_equal(methods[i].name, method) &&
		    (request->stateless ? methods[i].in_stateless : methods[i].in_handshake)) {
			methods[i].handle(request);
			return;
		}
	}
	mcp_reply_add(request->reply, request->stateless ? 404 : 200,
	    rpc_error(request->id, RPC_UNKNOWN_METHOD,
		"no method \"%.100s\" here; this server offers tools/list and tools/call", method));
}

static void
take_message(
    const struct exchange *exchange, struct mcp_reply *reply, json_t *message, bool in_batch)
{
	const char *method = json_get_text(message, "method");
	struct mcp_message taken = mcp_message_of(exchange, reply, message);
	json_t *refusal = mcp_check(&taken);

	if (refusal == NULL && in_batch && taken.stateless)
		refusal = rpc_error(taken.id, RPC_INVALID_REQUEST,
		    MCP_STATELESS_VERSION " has no batches; send each request by itself");
	if (refusal != NULL)
		mcp_reply_add(reply, 400, refusal);
	else if (rpc_kind_of(message) == RPC_REQUEST)
		take_request(&taken, method);
	else if (text_equal(method, "notifications/cancelled"))
		mcp_tools_cancel(&taken);
}

int
mcp_serve(const struct exchange *exchange, struct error *err)
{
	json_t *body = http_body_json(exchange->http, err);
	size_t batch_size = json_array_size(body);
	bool is_batch = batch_size > 0 && batch_size <= MAX_BATCH;
	struct mcp_reply *reply = mcp_reply_new(exchange->http, is_batch);

	if (body == NULL)
		mcp_reply_add(reply, 400, rpc_error(NULL, RPC_PARSE_ERROR, "%s", err->message));
	else if (json_is_array(body) && !is_batch)
		mcp_reply_add(reply, 400,
		    rpc_error(
			NULL, RPC_INVALID_REQUEST, "a batch holds 1 to %d messages", MAX_BATCH));
	else if (!is_batch)
		take_message(exchange, reply, body, false);
	for (size_t i = 0; is_batch && i < batch_size; i++)
		take_message(exchange, reply, json_array_get(body, i), true);
	mcp_reply_close(reply);
	json_decref(body);
	return 0;
}

int
mcp_serve_stream(const struct exchange *exchange, struct error *err)
{
	const char *accept = http_header(exchange->http, "Accept");

	/* Clients take 405, and no other refusal, to mean that there is no stream. */
	if (http_query(exchange->http, "workspace") == NULL ||
	    !text_equal(http_method(exchange->http), "GET") || accept == NULL ||
	    strcasestr(accept, "text/event-stream") == NULL) {
		http_add_header(exchange->http, "Allow", "POST");
		return error_set(err, ERR_BAD_METHOD,
		    "MCP takes POST; a GET opens an event stream, and only with ?workspace=NAME");
	}
	struct mcp_reply *reply = mcp_reply_new(exchange->http, false);
	struct mcp_message request = mcp_message_of(exchange, reply, NULL);

	mcp_subscribe(&request);
	mcp_reply_close(reply);
	return 0;
}

const struct route mcp_routes[] = {
	{ "POST", "/mcp", ROLE_CALLER, HTTP_MAX_BODY_BYTES, mcp_serve,
	    "MCP over Streamable HTTP; ?workspace=NAME binds it to one.", .raw_body = true },
	{ "GET", "/mcp", ROLE_CALLER, 0, mcp_serve_stream,
	    "Hear when the tools of the workspace's own servers change." },
	{ 0 },
};
