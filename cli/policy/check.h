/* `signalbox policy check`: whether a file loads, and its warnings. */
#ifndef CLI_POLICY_CHECK_H
#define CLI_POLICY_CHECK_H

#include "cli/args/command.h"
#include "policy/policy.h"

/* A person's file or a team's, as the hub would read it; the built-in policy for NULL. */
struct policy *policy_check_read(const char *path, struct error *err);

/* Returns the exit status. */
int policy_check_run(const struct invocation *invocation);

#endif
