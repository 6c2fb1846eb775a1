#include "hub/api/agent_action.h"

#include "hub/workspace/agent_request.h"
#include "protocol/link.h"
#include "protocol/tools/catalog.h"

struct relay {
	struct http_request *http;
	struct forward *forward;
};

static void
relay_free(void *arg)
{
	struct relay *relay = arg;

	forward_cancel(relay->forward);
	free(relay);
}

static void
on_reply(const struct forward_reply *reply, void *arg)
{
	struct relay *relay = arg;

	if (reply->ending == FORWARD_ANSWERED)
		http_reply_json(relay->http, 200, json_incref(reply->body));
	else if (reply->ending == FORWARD_WRONG_FACTS)
		http_reply_errorf(
		    relay->http, ERR_FAILED, "the agent gave an answer that makes no sense here");
	else
		http_reply_error(relay->http, &reply->error);
	free(relay);
}

void
relay_action(
    const struct exchange *exchange, const char *action, json_t *arguments_take, double wait_s)
{
	struct hub *hub = exchange->hub;
	struct error err;
	const struct workspace *workspace =
	    registry_reach(hub->registry, &exchange->who, exchange->params[0], &err);

	if (workspace != NULL && !workspace->checks_facts)
		error_set(&err, ERR_NOT_FOUND,
		    "the program that serves \"%s\" cannot do this; serve the folder with `signalbox agent`",
		    workspace->name);
	if (workspace == NULL || !workspace->checks_facts) {
		json_decref(arguments_take);
		http_reply_error(exchange->http, &err);
		return;
	}
	struct relay *relay = xmalloc(sizeof(*relay));
	relay->http = exchange->http;
	relay->forward = forward_start(hub, workspace, LINK_OPERATOR,
	    json_build("{s:s, s:o}", "tool", action, "arguments", arguments_take),
	    hub->options->call_timeout_s + wait_s, on_reply, relay);
	http_on_hangup(exchange->http, relay_free, relay);
}

void
relay_poll(const struct exchange *exchange, const char *action, json_t *arguments_take)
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
	relay_action(exchange, action, arguments_take, wait_s);
}
