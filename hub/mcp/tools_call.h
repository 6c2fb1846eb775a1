/* tools/list and tools/call. */
#ifndef HUB_MCP_TOOLS_CALL_H
#define HUB_MCP_TOOLS_CALL_H

#include "hub/api/router.h"
#include "hub/mcp/reply.h"

/* One JSON-RPC message of a POST. Borrowed until its handler returns. */
struct mcp_message {
	const struct exchange *exchange;
	struct mcp_reply *reply;
	json_t *message, *id, *params;
	const char *workspace; /* that the endpoint is bound to, or NULL */
	bool stateless;
	struct backend *backend; /* the other server that it is meant for, or NULL */
};

struct mcp_message mcp_message_of(
    const struct exchange *exchange, struct mcp_reply *reply, json_t *message);

/* Whether a backend's path lists the tool, which it does not if no call of it could be allowed. */
bool mcp_tools_is_offered(
    const struct hub *hub, const struct identity *who, bool foreign, const char *tool);

/* A new array of the catalog's tools as MCP describes them; by a backend's path, those offered. */
json_t *mcp_tools_list(const struct exchange *exchange, bool with_workspace);

void mcp_tools_call(const struct mcp_message *request);

/* Takes notifications/cancelled. One for a call that has ended, or for several, does nothing. */
void mcp_tools_cancel(const struct mcp_message *notification);

#endif
