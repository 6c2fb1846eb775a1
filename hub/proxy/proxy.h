/* The policy proxy: a backend's MCP at a path of the hub, with each tool call judged. */
#ifndef HUB_PROXY_PROXY_H
#define HUB_PROXY_PROXY_H

#include "hub/api/router.h"

/* The route for every method at a backend's path. The caller's `via` names the backend. */
extern const struct route proxy_route;

/* Ends what the caller has open at backends, such as a stream of notifications; not its calls. */
void proxy_cut_off(const char *caller, const char *cause);

#endif
