#include "hub/proxy/proxy.h"

#include <string.h>

#include "hub/auth/tokens.h"
#include "hub/core/events.h"
#include "hub/mcp/server.h"
#include "hub/mcp/tools_call.h"
#include "hub/proxy/session_owner.h"
#include "hub/proxy/upstream.h"
#include "lib/text.h"
#include "protocol/mcp/message.h"
#include "protocol/tools/catalog.h"
#include "protocol/tools/servers.h"

#define MAX_HOPS 8

/* What is not a tool call, and so is passed on unjudged. */
struct passthrough {
	struct subscription *subscription;
	struct mcp_pending pending;
	struct upstream *upstream;
	char *caller;
	json_t *id;
};

static void
passthrough_free(void *arg)
{
	struct passthrough *passthrough = arg;

	events_unsubscribe(passthrough->subscription);
	upstream_free(passthrough->upstream);
	free(passthrough->caller);
	json_decref(passthrough->id);
	free(passthrough);
}

static void
on_passed(const struct call_reply *reply, void *arg)
{
	struct passthrough *passthrough = arg;
	json_t *response = json_incref(json_object_get(reply->result, "response"));

	if (reply->error != NULL &&
	    (passthrough->id != NULL || !mcp_reply_is_streaming(passthrough->pending.reply)))
		response =
		    rpc_error(passthrough->id, RPC_INTERNAL_ERROR, "%s", reply->error->message);
	mcp_reply_fill(&passthrough->pending,
	    reply->error != NULL ? error_code_status(reply->error->code)
				 : (int)json_get_integer(reply->result, "status", 0),
	    response);
	passthrough_free(passthrough);
}

static void
on_caller_revoked(const struct hub_event *event, void *arg)
{
	struct passthrough *passthrough = arg;
	struct error err;

	if (!text_equal(passthrough->caller, event->name))
		return;
	error_set(&err, ERR_UNAUTHORIZED, TOKEN_REVOKED);
	on_passed(&(struct call_reply){ .error = &err }, passthrough);
}

static struct backend *
backend_of(const struct exchange *exchange)
{
	return exchange->route->arg;
}

static void
pass(const struct mcp_message *request)
{
	struct passthrough *passthrough = xmalloc(sizeof(*passthrough));

	*passthrough =
	    (struct passthrough){ .upstream = upstream_new(backend_of(request->exchange), request),
		    .caller = xstrdup(request->exchange->who.name),
		    .id = rpc_kind_of(request->message) == RPC_REQUEST ? json_incref(request->id)
								       : NULL };
	passthrough->subscription = events_subscribe(
	    request->exchange->hub, EVENT_CALLER_REVOKED, on_caller_revoked, passthrough);
	mcp_reply_reserve(request->reply, &passthrough->pending, passthrough_free, passthrough);
	upstream_start(passthrough->upstream, on_passed, passthrough);
}

static bool
is_ascii(const char *text)
{
	for (; *text != '\0'; text++)
		if ((unsigned char)*text >= 0x80)
			return false;
	return true;
}

static const char *
find_misspelt(const json_t *object, json_t *known_take)
{
	const char *key = mcp_find_misspelt(object, known_take);

	json_decref(known_take);
	return key;
}

/*
 * The backend may be another hub, whose workspace_call carries a server's tool. The rules are to
 * see that tool, as they do here. Returns the call's new params, or NULL if there is none inside.
 */
static json_t *
unwrap(struct mcp_message *call)
{
	json_t *outer = json_object_get(call->params, "arguments");
	const char *tool = json_get_text(outer, "tool"), *named = json_get_text(outer, "workspace");

	if (!text_equal(json_get_text(call->params, "name"), "workspace_call") ||
	    !is_server_tool(tool) ||
	    (call->workspace != NULL && named != NULL && !text_equal(call->workspace, named)))
		return NULL;
	if (named != NULL)
		call->workspace = named;
	call->params = json_build(
	    "{s:s, s:O*}", "name", tool, "arguments", json_object_get(outer, "arguments"));
	return call->params;
}

static json_t *
check_unambiguous(const struct mcp_message *request, const char *method)
{
	const json_t *params = json_object_get(request->message, "params");
	const char *odd = find_misspelt(
	    request->message, json_build("{s:n, s:n, s:n}", "method", "params", "id"));

	if (odd == NULL && text_equal(method, "tools/call"))
		odd = find_misspelt(params, json_build("{s:n, s:n}", "name", "arguments"));
	if (odd == NULL && text_equal(method, "tools/call"))
		odd = mcp_find_misspelt(json_object_get(request->params, "arguments"),
		    backend_of(request->exchange)->judged_arguments);
	if (odd == NULL && method != NULL && !text_equal(method, "tools/call") &&
	    (!is_ascii(method) || strcasestr(method, "tools/call") != NULL))
		odd = method;
	if (odd != NULL)
		return rpc_error(request->id, RPC_INVALID_REQUEST,
		    "\"%.100s\" could be taken for another name; spell it exactly", odd);
	if (text_equal(method, "tools/call") && rpc_kind_of(request->message) != RPC_REQUEST)
		return rpc_error(NULL, RPC_INVALID_REQUEST, "tools/call needs an id");
	return NULL;
}

/* The hub cannot tell which workspace anything but a tool call concerns. */
static bool
fits_scope(const struct mcp_message *request, const char *method)
{
	static const char *const neutral[] = { "initialize", "server/discover", "ping",
		"tools/list", "tools/call" };
	const struct caller *who = &request->exchange->who;
	const char *name = json_get_text(request->params, "name");
	const struct tool *tool = name != NULL ? catalog_find(name) : NULL;

	if (who->workspaces[0] == '\0')
		return true;
	/* Another hub would answer workspace_list for all of its workspaces. */
	if ((request->workspace != NULL && !caller_sees_workspace(who, request->workspace)) ||
	    (tool != NULL && (tool->traits & TOOL_NO_WORKSPACE)))
		return false;
	for (size_t i = 0; i < COUNT_OF(neutral); i++)
		if (text_equal(method, neutral[i]))
			return true;
	return rpc_kind_of(request->message) != RPC_REQUEST;
}

static void
refuse_scope(const struct mcp_message *request)
{
	mcp_reply_add(request->reply, request->id != NULL ? 200 : 403,
	    rpc_error(request->id, RPC_UNKNOWN_METHOD,
		"this token is limited to some workspaces, so it may only list and call their tools"));
}

static void
take_message(struct mcp_message *request)
{
	const char *method = json_get_text(request->message, "method");
	bool is_call = text_equal(method, "tools/call");
	json_t *unwrapped = is_call ? unwrap(request) : NULL;
	json_t *refusal = check_unambiguous(request, method);

	/* All else is the backend's to refuse, in its own words. */
	if (refusal == NULL && (is_call || rpc_kind_of(request->message) == RPC_INVALID))
		refusal = mcp_check(request);
	if (refusal != NULL) {
		mcp_reply_add(request->reply, 400, refusal);
	} else if (!fits_scope(request, method)) {
		refuse_scope(request);
	} else if (is_call) {
		mcp_tools_call_backend(request,
		    &(struct mcp_backend_call){ &upstream_executor,
			upstream_new(backend_of(request->exchange), request), upstream_free });
	} else {
		pass(request);
		if (text_equal(method, "notifications/cancelled"))
			mcp_tools_cancel(request);
	}
	json_decref(unwrapped);
}

static void
take_for_backend(const struct exchange *exchange)
{
	struct mcp_reply *reply = mcp_reply_new(exchange->http, false);
	bool is_post = text_equal(http_method(exchange->http), "POST");
	struct error err;
	json_t *body = is_post ? http_body_json(exchange->http, &err) : NULL;
	struct mcp_message request = mcp_message_of(exchange, reply, body);

	if (!is_post && !fits_scope(&request, NULL))
		refuse_scope(&request);
	else if (!is_post)
		pass(&request);
	else if (body == NULL)
		mcp_reply_add(reply, 400, rpc_error(NULL, RPC_PARSE_ERROR, "%s", err.message));
	else if (json_is_array(body))
		mcp_reply_add(reply, 400,
		    rpc_error(NULL, RPC_INVALID_REQUEST,
			"the proxy takes no batches; send each request by itself"));
	else
		take_message(&request);
	mcp_reply_close(reply);
	json_decref(body);
}

int
proxy_serve(const struct exchange *exchange, struct error *err)
{
	const struct backend *backend = backend_of(exchange);
	const char *verb = http_method(exchange->http);
	bool is_own = hub_is_own_address(exchange->hub, &backend->address);

	if (!text_equal(verb, "POST") && !text_equal(verb, "GET") &&
	    (is_own || !text_equal(verb, "DELETE"))) {
		http_add_header(
		    exchange->http, "Allow", is_own ? "GET, POST" : "GET, POST, DELETE");
		return error_set(err, ERR_BAD_METHOD, "%s does not take %s", backend->path, verb);
	}
	if (is_own && !text_ends_with(backend->url, "/mcp") &&
	    !text_ends_with(backend->url, "/mcp/"))
		return error_set(err, ERR_UNREACHABLE,
		    "the url of the backend \"%s\" is this hub, but not its /mcp; leave the path and query out of it",
		    backend->name);
	if (is_own)
		return text_equal(verb, "GET") ? mcp_serve_stream(exchange, err)
					       : mcp_serve(exchange, err);
	if (upstream_hops(exchange->http) >= MAX_HOPS)
		return error_set(err, ERR_UNREACHABLE,
		    "the backend \"%s\" leads round in a circle; fix its url", backend->name);
	if (session_owner_check(exchange->hub, &exchange->who,
		http_header(exchange->http, "Mcp-Session-Id"), err) == -1)
		return -1;
	take_for_backend(exchange);
	return 0;
}
