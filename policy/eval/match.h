/* Applying the rules to one part. */
#ifndef POLICY_EVAL_MATCH_H
#define POLICY_EVAL_MATCH_H

#include "policy/eval/findings.h"

struct ruling {
	enum verdict verdict;
	const struct rule *rule; /* NULL if none decided */
	const char *reason;
	bool explicit;      /* the rule looked at the command or its paths */
	bool beyond_prefix; /* see struct claim */
};

struct ruling ruling_of(struct trial *trial, const struct claim *claim);

#endif
