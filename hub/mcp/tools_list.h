/* tools/list on an endpoint that is bound to a workspace: ours, and those of its own servers. */
#ifndef HUB_MCP_TOOLS_LIST_H
#define HUB_MCP_TOOLS_LIST_H

#include "hub/mcp/tools_call.h"

/* Adds to `tools_take` and answers within a few seconds, whatever state the workspace is in. */
void mcp_bound_list(const struct mcp_message *request, json_t *tools_take);

#endif
