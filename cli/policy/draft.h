/* The person's policy file, with rules pasted at the top of its `rules`. */
#ifndef CLI_POLICY_DRAFT_H
#define CLI_POLICY_DRAFT_H

#include "policy/policy.h"

struct draft {
	char *path; /* NULL for the built-in policy, which stands for `extends: default` */
	char *before, *after;
	int indent; /* of the file's own rules */
};

int draft_open(struct draft *draft, const char *path, struct error *err);
void draft_clear(struct draft *draft);

/* Appends a rule, given as {match, action, …}, or a comment, in the file's layout. */
void draft_add_rule(const struct draft *draft, struct buf *yaml, json_t *rule, bool as_comment);
void draft_add_comment(const struct draft *draft, struct buf *yaml, const char *text);

/* The policy that the file would be with that text in it. */
struct policy *draft_load(const struct draft *draft, const char *yaml, struct error *err);

#endif
