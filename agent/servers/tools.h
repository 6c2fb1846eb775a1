/* workspace_tools, workspace_call and server_start, as protocol/tools/servers.h describes them. */
#ifndef AGENT_SERVERS_TOOLS_H
#define AGENT_SERVERS_TOOLS_H

#include "agent/part.h"

/* Its operator's action, servers_configure {servers}, takes the editor's user-level servers. */
extern const struct agent_part servers_part;

#endif
