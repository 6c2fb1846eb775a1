/* Applying the rules to one command. */
#ifndef POLICY_EVAL_MATCH_H
#define POLICY_EVAL_MATCH_H

#include "policy/context/findings.h"

struct match {
	enum verdict verdict;
	const struct rule *rule; /* NULL if none decided */
	const char *reason;
	bool by_contained_rule, needs_more; /* as in struct part */

	/* For a confirm: */
	bool always_asks;
	bool is_tightened;          /* it was an allow, whose level it keeps */
	bool is_in_doubt;           /* an unknown word or path could make another rule match */
	bool is_restricted_by_path; /* a rule on paths holds, even if an earlier one decided */
};

struct match match_rules(struct eval *eval, const struct findings *findings);

#endif
