/*
 * The tools that reach a workspace's own MCP servers. The hub drives the start of a server, so the
 * agent takes more beside "arguments", and answers the hub with more than a caller gets:
 *
 *   workspace_tools  takes `will_start`, `patience_s`, `grace_s` and `refusals` {NAME: reason}.
 *                    It waits for servers that are starting: `patience_s` at most, and once another
 *                    is ready, `grace_s` from their start. With `will_start`, if there are servers
 *                    to start, it answers at once. Result: {tools, servers, starts}.
 *   workspace_call   takes `timeout_s`, which progress starts anew. Result: {answer}, or {start}
 *                    if nothing ran because the server must be started first. One that has
 *                    failed is offered for another start only with `will_start`.
 *
 * `start`, and each of `starts`, holds the arguments for server_start.
 */
#ifndef PROTOCOL_SERVER_TOOLS_H
#define PROTOCOL_SERVER_TOOLS_H

#include "protocol/catalog.h"

/* Between a server's name and its tool's. No tool of the catalog has it. */
#define SERVER_TOOL_SEPARATOR "__"

extern const struct tool server_tools[];

#endif
