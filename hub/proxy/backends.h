/* The backends that the policy files define, each with a route at its path. */
#ifndef HUB_PROXY_BACKENDS_H
#define HUB_PROXY_BACKENDS_H

#include "hub/core/context.h"

/* Puts them and their backends in force. A failure changes nothing. */
int backends_install_with_policies(
    struct hub *hub, struct policies *policies_take, struct error *err);
void backends_free(struct route *routes);

/* A new array with policies_describe() of each file, and its `backend`. */
json_t *backends_describe_policies(const struct hub *hub);

#endif
