#include "hub/api_editor.h"

#include "hub/relay.h"
#include "protocol/catalog.h"

static void
watch_terminals(const struct exchange *exchange)
{
	double since = 0, wait_s = 0;
	struct error err;

	if (exchange_query_number(exchange, "since", 0, 9e15, &since, &err) == -1 ||
	    exchange_query_number(exchange, "wait", 0, WAIT_MAX_S, &wait_s, &err) == -1) {
		http_reply_error(exchange->http, &err);
		return;
	}
	relay_action(exchange, "editor_watch",
	    json_build("{s:I, s:f}", "since", (json_int_t)since, "wait", wait_s), wait_s);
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
