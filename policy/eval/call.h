/* Where judging starts: picks the rules for a call, and finds its parts from its arguments. */
#ifndef POLICY_EVAL_CALL_H
#define POLICY_EVAL_CALL_H

#include "policy/context/eval.h"

/*
 * Fills in `eval`, which the caller clears. `example_of` is NULL, or the rule whose example this
 * is: a tool, workspace or caller that the question leaves out is then one that the rule matches.
 */
void call_judge(struct eval *eval, const struct policy *policy,
    const struct policy_question *question, const struct rule *example_of);

#endif
