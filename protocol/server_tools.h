/* The tools that reach a workspace's own MCP servers. */
#ifndef PROTOCOL_SERVER_TOOLS_H
#define PROTOCOL_SERVER_TOOLS_H

#include "protocol/catalog.h"

extern const struct tool server_tools[];

#endif
