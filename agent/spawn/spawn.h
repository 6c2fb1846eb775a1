/* Starts a tool's program: in a folder that no link redirects, and inside the sandbox. */
#ifndef AGENT_SPAWN_SPAWN_H
#define AGENT_SPAWN_SPAWN_H

#include "agent/agent.h"
#include "lib/os/process.h"

/* `options->cwd` is a real path; `before_exec` is taken. `sandbox` NULL leaves it unconfined. */
struct process *child_start(struct agent *agent, const struct sandbox *sandbox,
    const struct process_options *options, struct error *err);

/*
 * Where a program of our own choosing is, on the absolute entries of the agent's PATH, so that
 * neither a caller's PATH nor a file in the workspace stands in for it. NULL if it is missing.
 */
char *child_find_program(const char *name);

#endif
