#include "hub/mcp/tools_list.h"

#include "hub/exec/server_tool.h"
#include "hub/gate/policy_set.h"
#include "lib/text.h"
#include "protocol/mcp/message.h"
#include "protocol/tools/arguments.h"

struct listing {
	struct mcp_pending pending;
	struct server_run *run;
	json_t *id, *tools;
	bool stateless;
};

bool
mcp_tools_is_offered(
    const struct hub *hub, const struct caller *who, bool proxied, const char *tool)
{
	/* Rules see only what workspace_call carries, so it goes with the tool that lists that. */
	return policies_may_admit(hub, who, proxied, tool) ||
	    (text_equal(tool, "workspace_call") &&
		policies_may_admit(hub, who, proxied, "workspace_tools"));
}

json_t *
mcp_tools_list(const struct exchange *exchange, bool with_workspace)
{
	json_t *tools = json_array();
	const struct tool *tool;

	for (size_t i = 0; (tool = catalog_at(i)) != NULL; i++) {
		if ((tool->traits & TOOL_INTERNAL) ||
		    (exchange->who.via[0] != '\0' &&
			!mcp_tools_is_offered(exchange->hub, &exchange->who, false, tool->name)))
			continue;
		json_array_append_new(tools,
		    json_build("{s:s, s:s, s:o, s:o*}", "name", tool->name, "description",
			tool->summary, "inputSchema", arguments_schema(tool, with_workspace),
			"annotations",
			tool->traits & TOOL_CHANGES ? NULL
						    : json_build("{s:b}", "readOnlyHint", true)));
	}
	return tools;
}

static void
listing_free(void *arg)
{
	struct listing *listing = arg;

	server_run_cancel(listing->run, false);
	json_decref(listing->id);
	json_decref(listing->tools);
	free(listing);
}

static void
answer(struct listing *listing)
{
	json_t *result = json_build("{s:O}", "tools", listing->tools);

	if (listing->stateless)
		mcp_result_make_stateless(result, "tools/list");
	mcp_reply_fill(&listing->pending, 200, rpc_result(listing->id, result));
	listing_free(listing);
}

static void
on_listed(const struct call_reply *reply, void *arg)
{
	struct listing *listing = arg;

	listing->run = NULL;
	json_array_extend(listing->tools, json_object_get(reply->result, "tools"));
	answer(listing);
}

void
mcp_tools_list_bound(const struct mcp_message *request, json_t *tools_take)
{
	static const struct call_listener listener = { on_listed };
	const struct exchange *exchange = request->exchange;
	struct listing *listing = xmalloc(sizeof(*listing));
	struct error ignored;
	const struct workspace *workspace =
	    registry_reach(exchange->hub->registry, &exchange->who, request->workspace, &ignored);

	*listing = (struct listing){
		.id = json_incref(request->id), .tools = tools_take, .stateless = request->stateless
	};
	mcp_reply_reserve(request->reply, &listing->pending, listing_free, listing);
	if (workspace == NULL || !workspace->is_our_agent)
		answer(listing);
	else
		listing->run = server_list_quickly(
		    exchange->hub, &exchange->who, workspace, &listener, listing);
}
