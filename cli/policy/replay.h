/* `signalbox policy replay`: the recorded calls that a file would judge differently. */
#ifndef CLI_POLICY_REPLAY_H
#define CLI_POLICY_REPLAY_H

#include "cli/args/command.h"

/* Returns the exit status. */
int policy_replay_run(const struct invocation *invocation);

#endif
