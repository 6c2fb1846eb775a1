/*
 * Starts a local server's program, in the sandbox and with caches of its own.
 *
 * It has the person's keys and the network, while commands write the workspace unasked. So what its
 * line names there is judged with it, as launch_files(). A guarded start obeys nothing else there.
 */
#ifndef AGENT_SERVERS_LAUNCH_H
#define AGENT_SERVERS_LAUNCH_H

#include "agent/agent.h"
#include "lib/os/process.h"

struct launch {
	struct agent *agent;
	const char *name;
	const json_t *expanded; /* its definition, with the variables filled in */
	bool of_user;
	bool is_guarded;
};

/* A new object: the `files` of own_code.h. */
json_t *launch_files(const struct launch *launch) NEVER_NULL;

/* It fills in the program, the variables and the folder of `options`. */
struct process *launch_start(
    const struct launch *launch, struct process_options *options, struct error *err);

#endif
