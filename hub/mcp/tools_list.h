/* tools/list: the catalog's tools and, on a bound endpoint, those of its workspace's servers. */
#ifndef HUB_MCP_TOOLS_LIST_H
#define HUB_MCP_TOOLS_LIST_H

#include "hub/mcp/message.h"

/* Whether a backend's path lists the tool, which it does not if no call of it could be allowed. */
bool mcp_tools_is_offered(
    const struct hub *hub, const struct caller *who, bool proxied, const char *tool);

/* A new array of the catalog's tools as MCP describes them; by a backend's path, those offered. */
json_t *mcp_tools_list(const struct exchange *exchange, bool with_workspace);

/* Adds to `tools_take` and answers within a few seconds, whatever state the workspace is in. */
void mcp_tools_list_bound(const struct mcp_message *request, json_t *tools_take);

#endif
