#include "hub/api/editor.h"

#include "hub/api/agent_action.h"

static void
watch_terminals(const struct exchange *exchange)
{
	relay_poll(exchange, "editor_watch", json_object());
}

static void
compare_change(const struct exchange *exchange)
{
	relay_action(exchange, "editor_change", json_incref(exchange->body), 0);
}

const struct route editor_routes[] = {
	{ "GET", "/api/workspaces/{name}/editor/terminals", ROLE_OPERATOR, 0, watch_terminals,
	    "Wait until a terminal comes or goes." },
	{ "POST", "/api/workspaces/{name}/editor/change", ROLE_OPERATOR, MIB(2), compare_change,
	    "Give a file's text before and after a write or an edit, without making it." },
	{ 0 },
};
