#ifndef CLI_UP_BANNER_H
#define CLI_UP_BANNER_H

#include "cli/client/client.h"

/* Prints how to connect. `status` is the hub's, and `workspaces` those that `up` was asked for. */
void banner_print(struct client *client, const json_t *status, const json_t *workspaces);

#endif
