/* A client's environment, which its commands have in place of that of the person's shell. */
#ifndef AGENT_EXEC_CLIENT_VARIABLES_H
#define AGENT_EXEC_CLIENT_VARIABLES_H

#include "agent/agent.h"

/* From what `env -0` prints: a new object, without signalbox's own or any exported function. */
json_t *client_variables_read(
    const struct agent *agent, const struct buf *printed, bool is_confined) NEVER_NULL;

/*
 * Opens the toolchains that they name to the workspace's contained commands, under the same rules
 * as those of the person's shell. `known` is an object that keeps what earlier clients named.
 */
void client_variables_open_toolchains(struct agent *agent, const json_t *variables, json_t *known);

#endif
