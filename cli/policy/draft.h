/* The person's policy file, with rules pasted at the top of its `rules`. */
#ifndef CLI_POLICY_DRAFT_H
#define CLI_POLICY_DRAFT_H

#include "policy/policy.h"

#define DRAFT_USUAL_INDENT 2

struct policy_draft {
	char *path; /* NULL for the built-in policy, which stands for `extends: default` */
	char *before, *after;
	int indent; /* of the file's own rules */
	const char *line_end;
};

int draft_open(struct policy_draft *draft, const char *path, struct error *err);
void draft_clear(struct policy_draft *draft);

/* Appends a rule, given as {match, action, …}, or a comment, in the file's layout. */
void draft_add_rule(
    const struct policy_draft *draft, struct buf *yaml, json_t *rule, bool as_comment);
void draft_add_comment(const struct policy_draft *draft, struct buf *yaml, const char *text);

/* A rule on one line, as a new string. */
char *draft_format_rule(json_t *rule) NEVER_NULL;

/* False if there is no file, or it has no place for them: the draft then extends it. */
bool draft_is_in_place(const struct policy_draft *draft);

/* What the file would be with that text in it: as a new string, and loaded. */
char *draft_text(const struct policy_draft *draft, const char *yaml) NEVER_NULL;
struct policy *draft_load(const struct policy_draft *draft, const char *yaml, struct error *err);

#endif
