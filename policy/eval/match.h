/* Applying the rules to one part. */
#ifndef POLICY_EVAL_MATCH_H
#define POLICY_EVAL_MATCH_H

#include "policy/context/findings.h"

/*
 * Judges the findings and keeps the strictest verdict so far in `*part`, which is made on the first
 * visit. A verdict milder than `min_verdict` is dropped; if that is deny, so is the fallback's.
 */
void match_part(struct eval *eval, const struct findings *findings, struct part **part,
    enum verdict min_verdict);

#endif
