/*
 * GET /api/openapi.json. The route tables and the tool catalog give every operation, and
 * openapi_shapes.json adds the queries, bodies and answers that a table does not hold.
 */
#ifndef HUB_API_OPENAPI_H
#define HUB_API_OPENAPI_H

#include "hub/api/router.h"

extern const struct route openapi_routes[];

#endif
