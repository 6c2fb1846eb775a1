/* A policy's rules, for showing. */
#ifndef POLICY_OUTLINE_H
#define POLICY_OUTLINE_H

#include "policy/policy.h"

/* A new array of {number, line, action, reason, match}, where `match` has the file's keys. */
json_t *policy_outline(const struct policy *policy);

#endif
