#include "hub/api/agent_action.h"

#include "hub/api/routes.h"
#include "hub/workspace/agent_request.h"
#include "hub/workspace/chat_stream.h"
#include "protocol/tools/catalog.h"

#define TERMINAL "/api/workspaces/{name}/terminals/{id}"

struct relay {
	struct http_request *http;
	struct agent_request *request;
	bool is_bare;
};

static void
relay_free(void *arg)
{
	struct relay *relay = arg;

	agent_request_cancel(relay->request);
	free(relay);
}

static void
on_reply(const struct call_reply *reply, void *arg)
{
	struct relay *relay = arg;

	if (reply->error != NULL)
		http_reply_error(relay->http, reply->error);
	else
		http_reply_json(relay->http, 200,
		    relay->is_bare ? json_incref(reply->result)
				   : json_build("{s:O}", "result", reply->result));
	free(relay);
}

/* Fails if `workspace` is NULL. */
static int
relay_start(const struct exchange *exchange, const struct workspace *workspace,
    json_t *message_take, double wait_s, bool is_bare)
{
	static const struct call_listener listener = { on_reply };

	if (workspace == NULL) {
		json_decref(message_take);
		return -1;
	}
	struct relay *relay = xmalloc(sizeof(*relay));

	*relay = (struct relay){ .http = exchange->http, .is_bare = is_bare };
	relay->request = agent_request_start(exchange->hub, workspace, LINK_OPERATOR, message_take,
	    exchange->hub->options->call_timeout_s + wait_s, &listener, relay);
	http_on_hangup(exchange->http, relay_free, relay);
	return 0;
}

int
agent_action_as_caller(
    const struct exchange *exchange, json_t *arguments_take, double wait_s, struct error *err)
{
	return relay_start(exchange,
	    chat_reach(exchange->hub, &exchange->who, exchange->params[0], err),
	    chat_action(&exchange->who, exchange->route->arg, arguments_take), wait_s, true);
}

/* The path's terminal, if it names one, joins the arguments. The answer is {result}. */
static int
act_as_operator(
    const struct exchange *exchange, json_t *arguments_take, double wait_s, struct error *err)
{
	const struct workspace *workspace =
	    registry_reach(exchange->hub->registry, &exchange->who, exchange->params[0], err);

	if (workspace != NULL && !workspace->is_our_agent) {
		error_set(err, ERR_NOT_FOUND,
		    "the program that serves \"%s\" cannot do this; serve the folder with `signalbox agent`",
		    workspace->name);
		workspace = NULL;
	}
	if (exchange->params[1] != NULL)
		json_object_set_new(arguments_take, "terminal_id", json_text(exchange->params[1]));
	return relay_start(exchange, workspace,
	    json_build("{s:s, s:o}", "tool", exchange->route->arg, "arguments", arguments_take),
	    wait_s, false);
}

static int
act(const struct exchange *exchange, struct error *err)
{
	return act_as_operator(
	    exchange, exchange->body != NULL ? json_incref(exchange->body) : json_object(), 0, err);
}

static int
long_poll(const struct exchange *exchange, struct error *err)
{
	double since = 0, wait_s = 0;

	if (exchange_query_number(exchange, "since", 0, 9e15, &since, err) == -1 ||
	    exchange_query_number(exchange, "wait", 0, WAIT_MAX_S, &wait_s, err) == -1)
		return -1;
	return act_as_operator(exchange,
	    json_build("{s:I, s:f}", "since", (json_int_t)since, "wait", wait_s), wait_s, err);
}

/* The operator's own view of the terminals, and what an editor needs (agent/editor/editor.h). */
const struct route agent_action_routes[] = {
	{ "GET", "/api/workspaces/{name}/terminals", ROLE_OPERATOR, 0, act,
	    "List a workspace's terminals, with no entry in the audit log.", "terminal_list" },
	{ "DELETE", TERMINAL, ROLE_OPERATOR, 0, act, "End a terminal and all that runs in it.",
	    "terminal_kill" },
	{ "GET", TERMINAL "/output", ROLE_OPERATOR, 0, long_poll,
	    "Read a terminal's bytes from a cursor on.", "terminal_output" },
	{ "POST", TERMINAL "/input", ROLE_OPERATOR, MIB(1), act, "Type into a terminal.",
	    "terminal_type" },
	{ "POST", TERMINAL "/size", ROLE_OPERATOR, KIB(1), act, "Resize a terminal.",
	    "terminal_resize" },
	{ "GET", "/api/workspaces/{name}/editor/terminals", ROLE_OPERATOR, 0, long_poll,
	    "Wait until a terminal comes or goes.", "editor_watch" },
	{ "POST", "/api/workspaces/{name}/editor/change", ROLE_OPERATOR, MIB(2), act,
	    "Give a file's text before and after a write or an edit, without making it.",
	    "editor_change" },
	{ "POST", "/api/workspaces/{name}/servers", ROLE_OPERATOR, MIB(1), act,
	    "Replace the MCP servers that an editor's settings define.", "servers_configure" },
	{ 0 },
};
