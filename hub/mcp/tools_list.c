#include "hub/mcp/tools_list.h"

#include "hub/exec/server_tool.h"
#include "protocol/mcp/message.h"

struct listing {
	struct mcp_debt debt;
	struct server_run *run;
	json_t *id, *tools;
	bool stateless;
};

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
	mcp_reply_pay(&listing->debt, rpc_result(listing->id, result));
	listing_free(listing);
}

static void
on_listed(const struct forward_reply *reply, void *arg)
{
	struct listing *listing = arg;

	listing->run = NULL;
	json_array_extend(
	    listing->tools, json_object_get(json_object_get(reply->body, "result"), "tools"));
	answer(listing);
}

void
mcp_bound_list(const struct mcp_message *request, json_t *tools_take)
{
	static const struct server_listener listener = { on_listed };
	const struct exchange *exchange = request->exchange;
	struct listing *listing = xmalloc(sizeof(*listing));
	struct error ignored;
	const struct workspace *workspace =
	    registry_reach(exchange->hub->registry, &exchange->who, request->workspace, &ignored);

	*listing = (struct listing){
		.id = json_incref(request->id), .tools = tools_take, .stateless = request->stateless
	};
	mcp_reply_owe(request->reply, &listing->debt, listing_free, listing);
	if (workspace == NULL || !workspace->checks_facts)
		answer(listing);
	else
		listing->run = server_run_start(exchange->hub,
		    &(struct server_request){ SERVERS_LIST_QUICKLY, &exchange->who, workspace },
		    &listener, listing);
}
