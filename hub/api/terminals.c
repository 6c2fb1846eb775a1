/* The operator's own view of a terminal: its bytes, typing, and its size. */
#include "hub/api/agent_action.h"
#include "hub/api/routes.h"

static json_t *
for_terminal(const struct exchange *exchange, json_t *arguments)
{
	json_object_set_new(arguments, "terminal_id", json_text(exchange->params[1]));
	return arguments;
}

static void
read_output(const struct exchange *exchange)
{
	agent_action_poll(exchange, "terminal_output", for_terminal(exchange, json_object()));
}

static void
type_input(const struct exchange *exchange)
{
	agent_action(
	    exchange, "terminal_type", for_terminal(exchange, json_incref(exchange->body)), 0);
}

static void
resize(const struct exchange *exchange)
{
	agent_action(
	    exchange, "terminal_resize", for_terminal(exchange, json_incref(exchange->body)), 0);
}

static void
list_terminals(const struct exchange *exchange)
{
	agent_action(exchange, "terminal_list", json_object(), 0);
}

static void
kill_terminal(const struct exchange *exchange)
{
	agent_action(exchange, "terminal_kill", for_terminal(exchange, json_object()), 0);
}

const struct route terminal_routes[] = {
	{ "GET", "/api/workspaces/{name}/terminals", ROLE_OPERATOR, 0, list_terminals,
	    "List a workspace's terminals, with no entry in the audit log." },
	{ "DELETE", "/api/workspaces/{name}/terminals/{id}", ROLE_OPERATOR, 0, kill_terminal,
	    "End a terminal and all that runs in it." },
	{ "GET", "/api/workspaces/{name}/terminals/{id}/output", ROLE_OPERATOR, 0, read_output,
	    "Read a terminal's bytes from a cursor on." },
	{ "POST", "/api/workspaces/{name}/terminals/{id}/input", ROLE_OPERATOR, MIB(1), type_input,
	    "Type into a terminal." },
	{ "POST", "/api/workspaces/{name}/terminals/{id}/size", ROLE_OPERATOR, KIB(1), resize,
	    "Resize a terminal." },
	{ 0 },
};
