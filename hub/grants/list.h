/* The stored grants, as the operator sees and revokes them. */
#ifndef HUB_GRANTS_LIST_H
#define HUB_GRANTS_LIST_H

#include "hub/core/context.h"

/* A new array of the rows of GET /api/grants, or NULL. */
json_t *grants_list(struct hub *hub, struct error *err);

/* The same, each with its `key` as stored, and its folder's `workspace` and `home` or null. */
json_t *grants_stored(struct hub *hub, struct error *err);

int grants_revoke(struct hub *hub, const char *id, struct error *err);

#endif
