/* The use of another's terminal asks, whatever the rules allow. */
#ifndef HUB_GATE_TERMINAL_OWNER_H
#define HUB_GATE_TERMINAL_OWNER_H

#include "hub/exec/call_input.h"
#include "policy/judge.h"

/* Applies FACT_OWNER to the policy's judgement. If it is known, nothing may lift the question. */
bool terminal_owner_apply(const struct call_input *input, struct judgement *judgement);

#endif
