#include "agent/chat/calls/server_tools.h"

#include "agent/link/hub_call.h"
#include "agent/servers/table.h"
#include "lib/secret.h"

struct server_tools_query {
	struct chat *chat;
	struct hub_call *hub_call;
	char *call_id; /* set once it has been held, since only then is it shown */
	void (*done)(const json_t *tools, void *arg);
	void *arg;
};

static void
close_call(struct server_tools_query *query, bool ok)
{
	if (query->call_id != NULL)
		chat_emit(query->chat, "tool_result",
		    json_build("{s:s, s:s, s:b, s:s, s:i}", "call_id", query->call_id, "tool",
			"workspace_tools", "ok", ok, "output",
			ok ? "Listed the MCP servers' tools." : "Going on without the MCP servers.",
			"ms", 0));
	free(query->call_id);
	query->call_id = NULL;
}

void
server_tools_cancel(struct server_tools_query *query)
{
	if (query == NULL)
		return;
	close_call(query, false);
	hub_call_cancel(query->hub_call);
	free(query);
}

static void
on_held(json_t *approval, void *arg)
{
	struct server_tools_query *query = arg;

	if (query->call_id == NULL) {
		query->call_id = secret_new("use_", 12);
		chat_emit(query->chat, "tool_call",
		    json_build("{s:s, s:s, s:{}}", "call_id", query->call_id, "tool",
			"workspace_tools", "arguments"));
	}
	chat_emit(query->chat, "approval",
	    json_build("{s:s, s:O}", "call_id", query->call_id, "approval", approval));
}

static void
on_listed(const struct hub_call_outcome *outcome, void *arg)
{
	struct server_tools_query *query = arg;
	const json_t *tools = json_is_array(outcome->result)
	    ? outcome->result
	    : json_object_get(outcome->result, "tools");

	query->hub_call = NULL;
	close_call(query, tools != NULL);
	query->done(tools, query->arg);
	server_tools_cancel(query);
}

static bool
has_servers(struct servers *servers)
{
	const struct server *server;

	servers_reload(servers);
	TAILQ_FOREACH(server, &servers->all, link)
		if (server->state != SERVER_DISABLED && server->state != SERVER_INVALID)
			return true;
	return false;
}

struct server_tools_query *
server_tools_list(struct chat *chat, const struct authority *authority,
    void (*done)(const json_t *tools, void *arg), void *arg)
{
	static const struct hub_call_handlers handlers = { on_held, on_listed };

	if (!has_servers(chat->agent->servers))
		return NULL;

	struct server_tools_query *query = xmalloc(sizeof(*query));
	json_t *arguments = json_object();

	*query = (struct server_tools_query){ .chat = chat, .done = done, .arg = arg };
	query->hub_call = hub_call_start(chat->agent,
	    &(struct hub_call_request){ authority->ticket, authority->mode,
		.tool = "workspace_tools", .arguments = arguments },
	    &handlers, query);
	json_decref(arguments);
	return query;
}
