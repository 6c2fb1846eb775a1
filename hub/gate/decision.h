/* What is to happen to a call: the policy's verdict, then grants, then the caller's mode. */
#ifndef HUB_GATE_DECISION_H
#define HUB_GATE_DECISION_H

#include "hub/exec/call_input.h"
#include "policy/judge.h"

struct decision {
	enum verdict by_policy;     /* before grants and mode */
	struct judgement judgement; /* after them */
};

/* Replaces what `decision` held. */
void decision_make(struct hub *hub, const struct call_input *input, struct decision *decision);

/* Whether the verdict could change once the agent has looked at its files. */
bool judgement_rests_on_guesses(const struct judgement *judgement);

#endif
