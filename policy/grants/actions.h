/* What "always" means for a command that does more than read: the words that say what it does. */
#ifndef POLICY_GRANTS_ACTIONS_H
#define POLICY_GRANTS_ACTIONS_H

#include "policy/context/findings.h"

/*
 * The scope of a command whose arguments are all known, or NULL if only the very same command is
 * safe to remember. If `asking` is the regex of the rule that asks, the scope holds what it names.
 */
const struct grant_scope *actions_scope(
    struct eval *eval, const struct findings *findings, const struct pattern *asking);

#endif
