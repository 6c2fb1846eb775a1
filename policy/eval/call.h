/* Where judging starts: picks the rules for a call, and finds its parts from its arguments. */
#ifndef POLICY_EVAL_CALL_H
#define POLICY_EVAL_CALL_H

#include "policy/context/eval.h"

/*
 * Fills in `eval`, which the caller clears. `example_of` is NULL, or the rule whose example this
 * is: a name that the question leaves out, such as the caller, is then one that the rule matches.
 */
void call_judge(struct eval *eval, const struct policy *policy,
    const struct policy_question *question, enum pass pass, const struct rule *example_of);

/* Whether the tool runs a line, opens a terminal or types into one, and so may be contained. */
bool call_has_level(const struct tool *tool);

/* Whether this call starts a line or a terminal, which is then either contained or not. */
bool call_starts_program(struct eval *eval);

#endif
