/* What `up` shares with `up --detach`. `status` is the hub's answer to GET /api/status. */
#ifndef CLI_UP_UP_H
#define CLI_UP_UP_H

#include "cli/client.h"

/* Warns of flags that a running hub will not obey, and fails for those that guard something. */
int up_check_running_hub(const struct client *client, const json_t *status, struct error *err);

/* The workspace (borrowed) that a live agent of this state folder serves at `root`, or NULL. */
json_t *up_find_served(const struct invocation *invocation, const json_t *status, const char *root);

#endif
