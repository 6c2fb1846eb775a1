/*
 * The executors for a workspace's own MCP servers. A run asks the agent, takes the servers that
 * must start first through the gate, and asks again. A call that had to wait for that is judged
 * again.
 */
#ifndef HUB_EXEC_SERVER_TOOL_H
#define HUB_EXEC_SERVER_TOOL_H

#include "hub/core/reply.h"
#include "hub/workspace/registry.h"

/* Lists {tools, servers} for no call, and within a few seconds, with what is ready by then. */
struct server_run *server_list_quickly(struct hub *hub, const struct caller *who,
    const struct workspace *workspace, const struct call_listener *listener, void *arg);

/* An executor's `cancel`, for a struct server_run. Harmless on NULL. */
bool server_run_cancel(void *state, bool keep_asking);

#endif
