#include "hub/exec/executors.h"

#include "hub/exec/agent.h"
#include "lib/text.h"
#include "protocol/chat.h"
#include "protocol/tools/network.h"

/* The catalog's tools in which the hub has a part. */
static const struct {
	const char *tool;
	const struct executor *executor;
	bool needs_our_agent; /* another program gets the call as it is */
} executors[] = {
	{ "workspace_list", &workspace_list_executor },
	{ "workspace_tools", &server_list_executor, true },
	{ "agent_search", &search_executor },
	{ NETWORK_CONNECT_TOOL, &connection_executor },
	{ CHAT_TOOL, &chat_executor },
};

const struct executor *
executor_for(const struct call_input *input)
{
	if (input->runner != RUNNER_SIGNALBOX)
		return &client_executor;
	if (input->tool == NULL)
		return &server_call_executor;
	for (size_t i = 0; i < COUNT_OF(executors); i++)
		if (text_equal(executors[i].tool, input->tool_name) &&
		    (input->facts_checked || !executors[i].needs_our_agent))
			return executors[i].executor;
	return &agent_executor;
}
