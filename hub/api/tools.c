/* Calling tools over plain HTTP. */
#include <string.h>

#include "hub/api/routes.h"
#include "hub/gate/call.h"
#include "hub/mcp/tools_list.h"
#include "protocol/chat.h"

struct tool_request {
	struct http_request *http;
	struct call *call;
	bool wants_events, streaming;
	bool is_operator, is_chat;
};

static void
send_event(struct tool_request *request, const char *name, const json_t *value)
{
	if (!request->streaming)
		http_stream_start(request->http);
	request->streaming = true;
	http_stream_event(request->http, name, value);
}

/* A caller learns only what it needs to tell its user; a preview may quote a guarded file. */
static void
on_held(const json_t *approval, void *arg)
{
	struct tool_request *request = arg;
	json_t *shown = json_copy((json_t *)approval);

	if (!request->is_operator)
		json_object_del(shown, "preview");
	if (request->wants_events)
		send_event(request, "approval", shown);
	json_decref(shown);
}

static void
send_released(struct tool_request *request)
{
	json_t *nothing = json_object();

	if (request->streaming)
		send_event(request, CHAT_RELEASED_EVENT, nothing);
	json_decref(nothing);
}

/* A chat may withdraw a call that is held, and lets one that runs finish. */
static void
on_sending(void *arg)
{
	struct tool_request *request = arg;

	if (request->is_chat)
		send_released(request);
}

static void
on_connection_held(const json_t *approval, void *request)
{
	if (approval != NULL)
		on_held(approval, request);
	else
		send_released(request);
}

static void
on_done(const struct call_reply *reply, void *arg)
{
	struct tool_request *request = arg;
	bool failed = reply->error != NULL;
	json_t *body =
	    failed ? json_from_error(reply->error) : json_build("{s:O}", "result", reply->result);

	if (reply->unanswered)
		json_object_set_new(body, "unanswered", json_true());
	if (request->wants_events) {
		send_event(request, failed ? "error" : "result", body);
		http_stream_end(request->http);
		json_decref(body);
	} else {
		http_reply_json(
		    request->http, failed ? error_code_status(reply->error->code) : 200, body);
	}
	free(request);
}

static void
on_hangup(void *arg)
{
	struct tool_request *request = arg;

	call_cancel(request->call);
	free(request);
}

static int
call_tool(const struct exchange *exchange, struct error *err)
{
	static const struct call_listener listener = { on_done, on_held, .sending = on_sending,
		.connection_held = on_connection_held };
	const char *accept = http_header(exchange->http, "Accept");
	struct tool_request *request = xmalloc(sizeof(*request));

	/* Only for a client that wants nothing else: many send this type beside JSON by habit. */
	*request = (struct tool_request){ .http = exchange->http,
		.is_operator = exchange->who.role == ROLE_OPERATOR,
		.is_chat = http_header(exchange->http, CHAT_MODE_HEADER) != NULL,
		.wants_events = accept != NULL && strcasecmp(accept, "text/event-stream") == 0 };
	request->call = call_start(exchange->hub,
	    &(struct call_request){ .who = &exchange->who,
		.workspace = exchange->params[0],
		.tool = exchange->params[1],
		.arguments = exchange->body },
	    &listener, request, err);
	if (request->call != NULL)
		http_on_hangup(exchange->http, on_hangup, request);
	else
		on_done(&(struct call_reply){ .error = err }, request);
	return 0;
}

static int
list_tools(const struct exchange *exchange, struct error *err UNUSED)
{
	return exchange_reply_list(exchange, "tools", mcp_tools_list(exchange, false));
}

const struct route tool_routes[] = {
	{ "POST", "/api/workspaces/{name}/tools/{tool}", ROLE_CALLER, HTTP_MAX_BODY_BYTES,
	    call_tool, "Call a tool, through the policy.", .takes_tickets = true },
	{ "GET", "/api/tools", ROLE_CALLER, 0, list_tools, "List the tools with their arguments." },
	{ 0 },
};
