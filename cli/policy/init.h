/* `signalbox policy init`: a first policy file, for a person or for a repository. */
#ifndef CLI_POLICY_INIT_H
#define CLI_POLICY_INIT_H

#include "cli/args/command.h"

/* Returns the exit status. */
int policy_init_run(const struct invocation *invocation);

#endif
