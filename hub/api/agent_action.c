#include "hub/api/agent_action.h"

#include "hub/workspace/agent_request.h"
#include "hub/workspace/chat_stream.h"
#include "protocol/tools/catalog.h"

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

/* Answers with `err` if `workspace` is NULL. */
static void
relay_start(const struct exchange *exchange, const struct workspace *workspace,
    const struct error *err, json_t *message_take, double wait_s, bool is_bare)
{
	static const struct call_listener listener = { on_reply };

	if (workspace == NULL) {
		json_decref(message_take);
		http_reply_error(exchange->http, err);
		return;
	}
	struct relay *relay = xmalloc(sizeof(*relay));

	*relay = (struct relay){ .http = exchange->http, .is_bare = is_bare };
	relay->request = agent_request_start(exchange->hub, workspace, LINK_OPERATOR, message_take,
	    exchange->hub->options->call_timeout_s + wait_s, &listener, relay);
	http_on_hangup(exchange->http, relay_free, relay);
}

void
agent_action(
    const struct exchange *exchange, const char *action, json_t *arguments_take, double wait_s)
{
	struct error err;
	const struct workspace *workspace =
	    registry_reach(exchange->hub->registry, &exchange->who, exchange->params[0], &err);

	if (workspace != NULL && !workspace->is_our_agent) {
		error_set(&err, ERR_NOT_FOUND,
		    "the program that serves \"%s\" cannot do this; serve the folder with `signalbox agent`",
		    workspace->name);
		workspace = NULL;
	}
	relay_start(exchange, workspace, &err,
	    json_build("{s:s, s:o}", "tool", action, "arguments", arguments_take), wait_s, false);
}

void
agent_action_as_caller(
    const struct exchange *exchange, const char *action, json_t *arguments_take, double wait_s)
{
	struct error err;
	const struct workspace *workspace =
	    chat_reach(exchange->hub, &exchange->who, exchange->params[0], &err);

	relay_start(exchange, workspace, &err, chat_action(&exchange->who, action, arguments_take),
	    wait_s, true);
}

void
agent_action_poll(const struct exchange *exchange, const char *action, json_t *arguments_take)
{
	double since = 0, wait_s = 0;
	struct error err;

	if (exchange_query_number(exchange, "since", 0, 9e15, &since, &err) == -1 ||
	    exchange_query_number(exchange, "wait", 0, WAIT_MAX_S, &wait_s, &err) == -1) {
		json_decref(arguments_take);
		http_reply_error(exchange->http, &err);
		return;
	}
	json_object_set_new(arguments_take, "since", json_integer((json_int_t)since));
	json_object_set_new(arguments_take, "wait", json_real(wait_s));
	agent_action(exchange, action, arguments_take, wait_s);
}
