/* The edge for clients' own tools: the routes of protocol/hooks.h. */
#ifndef HUB_HOOKS_ROUTES_H
#define HUB_HOOKS_ROUTES_H

#include "hub/http/router.h"

extern const struct route hook_routes[];

void hooks_start(struct hub *hub);

/* Once no request is left, and before the gate's calls are cancelled. */
void hooks_stop(struct hub *hub);

#endif
