/* What a client starts takes the settings of the hub or agent that it replaces. */
#ifndef CLI_UP_INHERIT_H
#define CLI_UP_INHERIT_H

#include "cli/args/command.h"

/*
 * A new object: the invocation's flags, and those with which the agent of `root`, or with NULL the
 * hub, was last started. It fails if they contradict each other for the hub.
 */
json_t *inherit_flags(const struct invocation *invocation, const char *root, struct error *err);

#endif
