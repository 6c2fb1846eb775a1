/* MCP over Streamable HTTP, in both families. The hub keeps no state between its requests. */
#ifndef HUB_MCP_SERVER_H
#define HUB_MCP_SERVER_H

#include "hub/http/router.h"

/* Answer a POST, and a GET, as /mcp does. */
int mcp_serve(const struct exchange *exchange, struct error *err);
int mcp_serve_stream(const struct exchange *exchange, struct error *err);

extern const struct route mcp_routes[];

#endif
