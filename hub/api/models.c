/* A workspace's models and model servers. Its agent does the work; the hub keeps no key. */
#include "hub/api/agent_action.h"
#include "hub/api/routes.h"
#include "lib/text.h"

/* As long as the agent waits for a list, and for a model to load. */
#define LIST_WAIT_S 60
#define LOAD_WAIT_S 660

static int
list_models(const struct exchange *exchange, struct error *err)
{
	bool fresh = text_equal(http_query(exchange->http, "fresh"), "true");

	return agent_action_as_caller(
	    exchange, json_build("{s:b}", "fresh", fresh), LIST_WAIT_S, err);
}

static int
load_or_eject(const struct exchange *exchange, struct error *err)
{
	return agent_action_as_caller(exchange, json_incref(exchange->body), LOAD_WAIT_S, err);
}

/* The arguments are the body, or else the server that the path names, if any. */
static int
manage_servers(const struct exchange *exchange, struct error *err)
{
	return agent_action_as_caller(exchange,
	    exchange->body != NULL ? json_incref(exchange->body)
				   : json_build("{s:s*}", "name", exchange->params[1]),
	    0, err);
}

const struct route model_routes[] = {
	{ "GET", "/api/workspaces/{name}/models", ROLE_CALLER, 0, list_models,
	    "List the chat's models, and whether their server is online.", "models_list" },
	{ "POST", "/api/workspaces/{name}/models/load", ROLE_OPERATOR, KIB(4), load_or_eject,
	    "Load a model.", "models_load" },
	{ "POST", "/api/workspaces/{name}/models/eject", ROLE_OPERATOR, KIB(4), load_or_eject,
	    "Eject a model.", "models_eject" },
	{ "GET", "/api/workspaces/{name}/model-servers", ROLE_OPERATOR, 0, manage_servers,
	    "List the model servers, without their keys.", "model_servers_list" },
	{ "POST", "/api/workspaces/{name}/model-servers", ROLE_OPERATOR, KIB(16), manage_servers,
	    "Add or change a model server, or switch to it.", "model_servers_set" },
	{ "DELETE", "/api/workspaces/{name}/model-servers/{server}", ROLE_OPERATOR, 0,
	    manage_servers, "Remove a model server and its key.", "model_servers_remove" },
	{ 0 },
};
