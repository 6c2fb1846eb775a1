/* tools/call: to the gate, with progress while the call waits, and back as a result. */
#ifndef HUB_MCP_TOOLS_CALL_H
#define HUB_MCP_TOOLS_CALL_H

#include "hub/exec/exec.h"
#include "hub/mcp/message.h"

/* How a call gets to a proxied backend. The executor's result is {status, response?}. */
struct mcp_backend_call {
	const struct executor *executor;
	void *context;
	void (*free)(void *context); /* runs once the call has ended */
};

void mcp_tools_call(const struct mcp_message *request);
void mcp_tools_call_backend(
    const struct mcp_message *request, const struct mcp_backend_call *backend);

/* Takes notifications/cancelled. One for a call that has ended, or for several, does nothing. */
void mcp_tools_cancel(const struct mcp_message *notification);

/* Ends the calls that have outlived their connections, when the hub exits. */
void mcp_tools_cancel_all(struct hub *hub);

#endif
