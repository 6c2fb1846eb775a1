/* The operator's routes that an editor's window needs. agent/editor/editor.h has their answers. */
#include "hub/api/agent_action.h"
#include "hub/api/routes.h"

static void
watch_terminals(const struct exchange *exchange)
{
	agent_action_poll(exchange, "editor_watch", json_object());
}

/* The route's `arg` names the action. */
static void
relay_body(const struct exchange *exchange)
{
	agent_action(exchange, exchange->route->arg, json_incref(exchange->body), 0);
}

const struct route editor_routes[] = {
	{ "GET", "/api/workspaces/{name}/editor/terminals", ROLE_OPERATOR, 0, watch_terminals,
	    "Wait until a terminal comes or goes." },
	{ "POST", "/api/workspaces/{name}/editor/change", ROLE_OPERATOR, MIB(2), relay_body,
	    "Give a file's text before and after a write or an edit, without making it.",
	    "editor_change" },
	{ "POST", "/api/workspaces/{name}/servers", ROLE_OPERATOR, MIB(1), relay_body,
	    "Replace the MCP servers that an editor's settings define.", "servers_configure" },
	{ 0 },
};
