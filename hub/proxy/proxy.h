/* The policy proxy: a backend's MCP at a path of the hub, with each tool call judged. */
#ifndef HUB_PROXY_PROXY_H
#define HUB_PROXY_PROXY_H

#include "hub/http/router.h"

/* Takes every request at a backend's path. The route's `arg` is the struct backend. */
int proxy_serve(const struct exchange *exchange, struct error *err);

#endif
