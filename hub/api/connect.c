/* An agent asks whether a contained command may connect (protocol/link.h). */
#include "hub/api/routes.h"
#include "hub/gate/connections.h"
#include "hub/workspace/team_policy.h"
#include "lib/secret.h"

struct connect_request {
	struct http_request *http;
	struct connection *connection;
	bool streaming;
};

static void
on_held(const json_t *approval UNUSED, void *arg)
{
	struct connect_request *request = arg;
	json_t *nothing = json_object();

	if (!request->streaming)
		http_stream_start(request->http);
	request->streaming = true;
	http_stream_event(request->http, LINK_EVENT_HELD, nothing);
	json_decref(nothing);
}

static void
on_done(const struct call_reply *reply, void *arg)
{
	struct connect_request *request = arg;
	const struct error *err = reply->error;
	json_t *body =
	    err != NULL ? json_from_error(err) : json_build("{s:O}", "result", reply->result);

	if (request->streaming) {
		http_stream_event(request->http, LINK_EVENT_ANSWER, body);
		http_stream_end(request->http);
		json_decref(body);
	} else {
		http_reply_json(
		    request->http, err != NULL ? error_code_status(err->code) : 200, body);
	}
	free(request);
}

static void
on_hangup(void *arg)
{
	struct connect_request *request = arg;

	connection_cancel(request->connection);
	free(request);
}

static int
ask_about_connection(const struct exchange *exchange, struct error *err)
{
	static const struct call_listener listener = { on_done, on_held };
	const json_t *body = exchange->body;
	struct workspace *workspace =
	    registry_find(exchange->hub->registry, json_get_text(body, "workspace"));
	json_t *command = json_object_get(body, "command");
	struct origin origin;

	if (workspace == NULL || !workspace->is_our_agent ||
	    !caller_sees_workspace(&exchange->who, workspace->name) ||
	    !secret_equal(workspace->secret, json_get_text(body, "secret")))
		return error_set(
		    err, ERR_FORBIDDEN, "only a workspace's own agent may ask about a connection");
	if (!json_is_string(command))
		return error_set(err, ERR_BAD_REQUEST, "\"command\" must be a string");
	if (origin_open(exchange->hub, json_object_get(body, "origin"), workspace->secret, &origin,
		err) == -1)
		return -1;
	team_policy_update(workspace, body);
	struct connect_request *request = xcalloc(1, sizeof(*request));

	request->http = exchange->http;
	request->connection = connection_ask(exchange->hub,
	    &(struct connection_request){
		&origin, workspace->name, json_object_get(body, "host"), command },
	    &listener, request, err);
	if (request->connection == NULL) {
		free(request);
		return -1;
	}
	http_on_hangup(exchange->http, on_hangup, request);
	return 0;
}

/* Without a summary: it is part of the private link, not of the API. */
const struct route connect_routes[] = {
	{ "POST", LINK_CONNECT, ROLE_AGENT, HTTP_MAX_BODY_BYTES, ask_about_connection },
	{ 0 },
};
