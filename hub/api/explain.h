/* The answer of POST /api/policy/explain. */
#ifndef HUB_API_EXPLAIN_H
#define HUB_API_EXPLAIN_H

#include "hub/gate/decision.h"

/* A new judgement_to_json(), with `policy_verdict` and `level`. See docs/api.md. */
json_t *explain_describe(const struct call_input *input, const struct decision *decision);

/* Has the call of a client be run as its hook would: by the client, or wrapped. */
void explain_assume_runner(struct call_input *input);

#endif
