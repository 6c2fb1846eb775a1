/* How a policy treats what a client's own rule is about. Each `item` is of
 * client_rules_translate(). */
#ifndef CLI_SETUP_RULES_COMPARE_H
#define CLI_SETUP_RULES_COMPARE_H

#include "cli/args/command.h"
#include "policy/policy.h"

/* A root for rules that are not about one workspace. */
#define COMPARE_ANY_ROOT "/workspace"

/* Whether a policy_outline() has a rule with the same match and action. */
bool compare_has_rule(const json_t *outline, const json_t *item);

/*
 * NULL if the policy, with a team's if `team` is not NULL, is as strict as the rule on the rule's
 * samples in the workspace `root`. Otherwise a new phrase, such as "allows `git push`". A rule
 * without samples must itself be in one of them.
 */
char *compare_find_gap(
    const struct policy *policy, const struct policy *team, const char *root, const json_t *item);

/* The file that the hub of that /api/status reads, or that one would; it may not exist. */
const char *compare_policy_path(const struct invocation *invocation, const json_t *status);

#endif
