/* Whether a git command that only reads may print files from anywhere in its repository. */
#ifndef POLICY_PROGRAMS_GIT_SCOPE_H
#define POLICY_PROGRAMS_GIT_SCOPE_H

#include "policy/context/expand.h"

/*
 * False if it prints no file's contents, or only those of the paths that it names or of `dir`.
 * `args` follow the subcommand.
 */
bool git_may_print_any_file(struct eval *eval, const struct workdir *dir, const char *subcommand,
    const struct arg *args, size_t count);

/* Whether an operand is known to be a file rather than a revision. */
bool git_names_file(struct eval *eval, const struct workdir *dir, const char *text);

#endif
