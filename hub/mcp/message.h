/* One JSON-RPC message that has come to an MCP endpoint of the hub. */
#ifndef HUB_MCP_MESSAGE_H
#define HUB_MCP_MESSAGE_H

#include "hub/http/router.h"
#include "hub/mcp/reply.h"

/* Borrowed until its handler returns. */
struct mcp_message {
	const struct exchange *exchange;
	struct mcp_reply *reply;
	json_t *message, *id, *params;
	const char *workspace; /* that the endpoint is bound to, or NULL */
	bool stateless;
};

struct mcp_message mcp_message_of(
    const struct exchange *exchange, struct mcp_reply *reply, json_t *message);

/* NULL if it is as its revision of MCP demands; else a JSON-RPC error, to send with status 400. */
json_t *mcp_check(const struct mcp_message *request);

#endif
