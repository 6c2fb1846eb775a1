/* Registering, heartbeats, unregistering, and the lists of workspaces. */
#ifndef HUB_WORKSPACE_REGISTER_H
#define HUB_WORKSPACE_REGISTER_H

#include "hub/api/router.h"

extern const struct route registry_routes[];

#endif
