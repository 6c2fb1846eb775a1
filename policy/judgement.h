/* Turning a finished trial into the judgement of policy/judge.h. */
#ifndef POLICY_JUDGEMENT_H
#define POLICY_JUDGEMENT_H

#include "policy/eval/context.h"

/* Copies the parts, and takes over the trial's facts. */
void judgement_from_trial(struct trial *trial, struct judgement *out);

#endif
