/* git's global options and the subcommands that only read. */
#ifndef POLICY_PROGRAMS_GIT_H
#define POLICY_PROGRAMS_GIT_H

#include "policy/context/findings.h"

/* How many words a global option takes up: 1 or 2. */
size_t git_option_width(const char *option);

/* Whether an argument of git push amounts to --force. */
bool git_forces_push(const char *argument);

/* Finds its paths and whether it only reads, from the expanded arguments. */
void git_analyze(struct eval *eval, struct findings *findings);

#endif
