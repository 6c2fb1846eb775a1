/*
 * Gives a line the least rights that suffice. It is judged with all rules, and runs contained if
 * rules with `contained: true` decide every part. Otherwise it will run with the person's keys and
 * the network, so it is judged again without the allow rules that count on containment.
 */
#ifndef POLICY_EVAL_PASSES_H
#define POLICY_EVAL_PASSES_H

#include "policy/context/eval.h"

struct passes {
	struct eval first, second;
	const struct eval *last; /* one of those, with the parts and facts of both */
	bool contained;
};

void passes_judge(
    struct passes *passes, const struct policy *policy, const struct policy_question *question);

/* Frees the contents. */
void passes_clear(struct passes *passes);

#endif
