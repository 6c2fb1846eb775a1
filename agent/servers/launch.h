/* Starting a local server's program: in the sandbox, with few of the agent's variables. */
#ifndef AGENT_SERVERS_LAUNCH_H
#define AGENT_SERVERS_LAUNCH_H

#include "agent/agent.h"
#include "lib/os/process.h"

/* `expanded` is a definition with its variables filled in; `options` holds the caller's pipes. */
struct process *launch_server(struct agent *agent, const json_t *expanded,
    struct process_options *options, struct error *err);

#endif
