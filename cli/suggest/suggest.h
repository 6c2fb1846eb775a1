/* `signalbox policy suggest`: the few rules that would have saved most of the recorded questions.
 */
#ifndef CLI_SUGGEST_SUGGEST_H
#define CLI_SUGGEST_SUGGEST_H

#include "cli/args/command.h"

/* Returns the exit status. */
int policy_suggest_run(const struct invocation *invocation);

#endif
