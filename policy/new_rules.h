/* The rules that ask and that a reload brings or changes, and which of them a grant answers. */
#ifndef POLICY_NEW_RULES_H
#define POLICY_NEW_RULES_H

#include "policy/policy.h"

struct new_rules;

/* All is borrowed. */
struct stored_grant {
	const char *kind; /* "exact", "prefix", "action" or "folder"; no other answers a rule */
	const char *key;  /* the prefix, the folder, or the digest of the part's or action's key */
	const char *command;                 /* the part that it was given for */
	const char *callers[2];              /* whom it serves; the second may be NULL */
	const char *workspace, *root, *home; /* each NULL if it is not known, or may be any */
	bool contained;                      /* it counts only for contained lines */
	bool is_backends;                    /* `command` names a backend's tool */
};

/* `outline_before` is the old policy's policy_outline(), or NULL. `policy` is borrowed. */
struct new_rules *new_rules_find(const struct policy *policy, const json_t *outline_before);
void new_rules_free(struct new_rules *rules);

/*
 * A new array of {file, line, reason}: the rules for which the grant would answer a question, as
 * far as its command, their examples and their regexes show.
 */
json_t *new_rules_covered_by(const struct new_rules *rules, const struct stored_grant *grant);

#endif
