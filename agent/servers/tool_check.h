/* A third party's tool, before it is passed on: one bad tool makes clients reject a whole list. */
#ifndef AGENT_SERVERS_TOOL_CHECK_H
#define AGENT_SERVERS_TOOL_CHECK_H

#include "lib/format/json.h"

#define TOOL_NAME_MAX_BYTES 128

/* Returns why the tool cannot be listed, or NULL. Removes optional members that are malformed. */
const char *tool_check(json_t *tool);

#endif
