/* The subcommands of git that reach a remote. */
#ifndef POLICY_PROGRAMS_SERVICES_GIT_REMOTE_H
#define POLICY_PROGRAMS_SERVICES_GIT_REMOTE_H

#include "policy/context/findings.h"

/*
 * Finds the destination, the action and whether it only reads. `args` start at the subcommand, and
 * `dir` is NULL if a global option may steer git. True if no argument is a path.
 */
bool git_remote_analyze(struct eval *eval, struct findings *findings, const struct workdir *dir,
    const struct arg *args, size_t count);

#endif
