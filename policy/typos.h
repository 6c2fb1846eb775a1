/* Slips that leave a valid regex, which then matches nothing of what was meant. */
#ifndef POLICY_TYPOS_H
#define POLICY_TYPOS_H

#include "policy/rules/rule.h"

/* What a regex is matched against. */
enum regex_subject {
	SUBJECT_NAME,       /* a whole name */
	SUBJECT_ASSIGNMENT, /* a whole NAME=value */
	SUBJECT_COMMAND,
	SUBJECT_PATH,
	SUBJECT_ARGUMENT,
};

/* Refuses what was pasted from a document or another language. The error names no line. */
int typos_check_regex(const char *regex, enum regex_subject subject, struct error *err);

enum typo {
	TYPO_NONE,
	TYPO_POSSIBLE, /* it may also name something of another program's */
	TYPO_CERTAIN,
};

/* Whether the rule names a tool, or an argument of one, that does not exist. `err` says which. */
enum typo typos_find_in_names(
    const struct policy *policy, const struct rule *rule, struct error *err);

/* The first client that the rule's `client` matches, "" for calls without one, or else NULL. */
const char *typos_client_of(const struct rule *rule);

#endif
