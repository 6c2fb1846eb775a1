/* Registering, heartbeats, unregistering, and the lists of workspaces. */
#ifndef HUB_API_REGISTRY_H
#define HUB_API_REGISTRY_H

#include "hub/router.h"

extern const struct route registry_routes[];

#endif
