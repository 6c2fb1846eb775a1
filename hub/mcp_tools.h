/* tools/list and tools/call. */
#ifndef HUB_MCP_TOOLS_H
#define HUB_MCP_TOOLS_H

#include "hub/mcp_reply.h"
#include "hub/router.h"

/* One JSON-RPC message of a POST. Borrowed until its handler returns. */
struct mcp_message {
	const struct exchange *exchange;
	struct mcp_reply *reply;
	json_t *message, *id, *params;
	const char *workspace; /* that the endpoint is bound to, or NULL */
	bool stateless;
};

/* A new array of the catalog's tools as MCP describes them. */
json_t *mcp_tools_list(bool with_workspace);

void mcp_tools_call(const struct mcp_message *request);

/* Takes notifications/cancelled. One for a call that has ended, or for several, does nothing. */
void mcp_tools_cancel(const struct mcp_message *notification);

#endif
