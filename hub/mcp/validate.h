/* Whether a message and its HTTP headers are what its revision of MCP demands. */
#ifndef HUB_MCP_VALIDATE_H
#define HUB_MCP_VALIDATE_H

#include "lib/http/server.h"

#define MCP_HOPS_HEADER "Signalbox-Hops"

/* How many of our proxies the request has passed. */
int mcp_hops(const struct http_request *http);

/* Whether it belongs to the stateless family, by its _meta, its method or its header. */
bool mcp_is_stateless(const struct http_request *http, const json_t *message);

/* NULL if all is well; otherwise a new JSON-RPC error, to be sent with status 400. */
json_t *mcp_check(const struct http_request *http, const json_t *message);

#endif
