/* `signalbox policy explain`: the verdict that a call would get, part by part. */
#ifndef CLI_POLICY_EXPLAIN_H
#define CLI_POLICY_EXPLAIN_H

#include "cli/args/command.h"

/* Returns the exit status. */
int policy_explain_run(const struct invocation *invocation);

#endif
