/*
 * The tools that reach a workspace's own MCP servers. The hub drives the start of a server, so the
 * agent takes more beside "arguments", and answers the hub with more than a caller gets.
 *
 * With `will_start`, if servers must start first, the agent answers at once with `starts`, a list
 * of arguments for server_start. Otherwise:
 *
 *   workspace_tools  waits for servers that are starting: `timeout_s` at most and, once another is
 *                    ready, `grace_s` from their start. It notes `refusals` {NAME: reason} for
 *                    `status`. Result: {tools, servers}.
 *   workspace_call   waits `timeout_s` for the server, and as long for the tool, anew after each
 *                    report of progress. With `prepare` it stops short of the call.
 *                    Result: {answer}.
 */
#ifndef PROTOCOL_TOOLS_SERVERS_H
#define PROTOCOL_TOOLS_SERVERS_H

#include "protocol/tools/tool.h"

/* Between a server's name and its tool's. No tool of the catalog has it. */
#define SERVER_TOOL_SEPARATOR "__"
#define SERVER_TOOL_NAME_MAX_BYTES 256

/* Whether a name has the form "{server}__{tool}". */
bool is_server_tool(const char *name);

#endif
