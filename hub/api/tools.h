/* Calling tools over plain HTTP. */
#ifndef HUB_API_TOOLS_H
#define HUB_API_TOOLS_H

#include "hub/api/router.h"

extern const struct route tool_routes[];

#endif
