/* The first match wins, so an allow rule at the top can override rules that must go on holding. */
#ifndef CLI_SUGGEST_OVERRIDES_H
#define CLI_SUGGEST_OVERRIDES_H

#include "policy/rules/rule.h"

/*
 * The first rule of the policy that the rule for this kind (cli/suggest/kinds.h) could override, or
 * NULL. Those count that deny, that always ask, or that single out some of a folder's paths or a
 * tool's arguments. In doubt, it could.
 */
const struct rule *overrides_find(const struct policy *policy, const json_t *kind);

/* Whether the `command` of a rule that denies or always asks could match one that starts so. */
bool overrides_command_rule(const struct policy *policy, const char *start);

#endif
