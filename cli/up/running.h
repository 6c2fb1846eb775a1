/* What already runs when `up` starts. `status` is the hub's answer to GET /api/status. */
#ifndef CLI_UP_RUNNING_H
#define CLI_UP_RUNNING_H

#include "cli/client/client.h"

/* Warns of flags that a running hub will not obey, and fails for those that guard something. */
int running_hub_check(const struct client *client, const json_t *status, struct error *err);

/* Fails for a flag that the running agent of `workspace`, a {name, root}, does not obey. */
int running_agent_check(
    const struct invocation *invocation, const json_t *workspace, struct error *err);

/*
 * The workspace (borrowed) that a live agent of this state folder serves at `root`, or NULL. Warns
 * if the hub reports a problem with it, such as another version.
 */
json_t *running_workspace_find(const char *state_dir, const json_t *status, const char *root);

#endif
