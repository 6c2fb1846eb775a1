#ifndef CLI_CMD_POLICY_REPLAY_H
#define CLI_CMD_POLICY_REPLAY_H

#include "cli/command.h"

/* Prints the recorded calls that the file would judge differently. Returns the exit status. */
int policy_replay(const struct invocation *invocation, const char *path);

#endif
