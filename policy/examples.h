/* The examples in a policy file, each of which must reach its rule. */
#ifndef POLICY_EXAMPLES_H
#define POLICY_EXAMPLES_H

#include "lib/format/yaml.h"
#include "policy/rules/rule.h"

/* `rules` is the list that the policy's rules were read from. An error names the example's line. */
int examples_check(const struct policy *policy, const struct node *rules, struct error *err);

#endif
