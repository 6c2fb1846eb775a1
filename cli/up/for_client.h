/*
 * Starting what a client needs. `signalbox up --detach` does it, so that this process, which speaks
 * for a model, never acts as the operator.
 */
#ifndef CLI_UP_FOR_CLIENT_H
#define CLI_UP_FOR_CLIENT_H

#include "cli/args/command.h"

/*
 * Blocks until the hub serves, and the agent of `folder` unless that is NULL. Returns what `up`
 * printed, {hub, workspaces}, as new JSON.
 */
json_t *for_client_start(
    const struct invocation *invocation, const char *folder, struct error *err);

#endif
