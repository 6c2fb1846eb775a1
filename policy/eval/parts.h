/* A part's verdict over all visits to it, and what a grant may remember of it. */
#ifndef POLICY_EVAL_PARTS_H
#define POLICY_EVAL_PARTS_H

#include "policy/context/findings.h"

/*
 * Judges the findings and keeps the strictest verdict so far in `*part`, which is made on the first
 * visit. A verdict milder than `min_verdict` is dropped; if that is deny, so is the fallback's.
 */
void parts_judge(struct eval *eval, const struct findings *findings, struct part **part,
    enum verdict min_verdict);

#endif
