/* What the policy would say of a call. Nothing runs, and nothing is recorded. */
#ifndef HUB_API_EXPLAIN_H
#define HUB_API_EXPLAIN_H

#include "hub/api/router.h"

extern const struct route explain_routes[];

#endif
