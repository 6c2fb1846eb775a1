/* What is to happen to a call: the policy's verdict, then grants, then the caller's mode. */
#ifndef HUB_GATE_DECISION_H
#define HUB_GATE_DECISION_H

#include "hub/exec/exec.h"

struct decision {
	enum verdict by_policy;     /* before grants and mode */
	struct judgement judgement; /* after them */
	bool policy_contains;
	bool is_granted_whole; /* each part asks, and has an exact grant */
	bool asks_about_secrets, asks_only_about_secrets; /* see secret_question.h */
};

/* Replaces what `decision` held. */
void decision_make(struct hub *hub, const struct call_input *input, struct decision *decision);

/* Whether it runs a program outside containment, under a policy that contains. */
bool decision_leaves_containment(const struct decision *decision, const struct call_input *input);

/* For a call that is about to run. */
struct call_terms decision_terms(const struct decision *decision, const struct call_input *input);

/* Whether the verdict could change once the agent has looked at its files. */
bool judgement_rests_on_guesses(const struct judgement *judgement);

#endif
