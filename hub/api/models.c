/* A workspace's models and model servers. Its agent does the work; the hub keeps no key. */
#include "hub/api/agent_action.h"
#include "hub/api/routes.h"
#include "lib/text.h"

/* As long as the agent waits for a list, and for a model to load. */
#define LIST_WAIT_S 60
#define LOAD_WAIT_S 660

static void
list_models(const struct exchange *exchange)
{
	bool fresh = text_equal(http_query(exchange->http, "fresh"), "true");

	agent_action_as_caller(
	    exchange, "models_list", json_build("{s:b}", "fresh", fresh), LIST_WAIT_S);
}

static void
load_model(const struct exchange *exchange)
{
	agent_action_as_caller(exchange, "models_load", json_incref(exchange->body), LOAD_WAIT_S);
}

static void
eject_model(const struct exchange *exchange)
{
	agent_action_as_caller(exchange, "models_eject", json_incref(exchange->body), LOAD_WAIT_S);
}

static void
list_servers(const struct exchange *exchange)
{
	agent_action_as_caller(exchange, "model_servers_list", json_object(), 0);
}

static void
set_server(const struct exchange *exchange)
{
	agent_action_as_caller(exchange, "model_servers_set", json_incref(exchange->body), 0);
}

static void
remove_server(const struct exchange *exchange)
{
	agent_action_as_caller(exchange, "model_servers_remove",
	    json_build("{s:o}", "name", json_text(exchange->params[1])), 0);
}

const struct route model_routes[] = {
	{ "GET", "/api/workspaces/{name}/models", ROLE_CALLER, 0, list_models,
	    "List the chat's models, and whether their server is online." },
	{ "POST", "/api/workspaces/{name}/models/load", ROLE_OPERATOR, KIB(4), load_model,
	    "Load a model." },
	{ "POST", "/api/workspaces/{name}/models/eject", ROLE_OPERATOR, KIB(4), eject_model,
	    "Eject a model." },
	{ "GET", "/api/workspaces/{name}/model-servers", ROLE_OPERATOR, 0, list_servers,
	    "List the model servers, without their keys." },
	{ "POST", "/api/workspaces/{name}/model-servers", ROLE_OPERATOR, KIB(16), set_server,
	    "Add or change a model server, or switch to it." },
	{ "DELETE", "/api/workspaces/{name}/model-servers/{server}", ROLE_OPERATOR, 0,
	    remove_server, "Remove a model server and its key." },
	{ 0 },
};
