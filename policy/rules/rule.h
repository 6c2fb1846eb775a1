/* The compiled rules of a policy file. */
#ifndef POLICY_RULES_RULE_H
#define POLICY_RULES_RULE_H

#include "lib/arena.h"
#include "lib/format/json.h"
#include "policy/rules/pattern.h"
#include "policy/rules/verdict.h"

/* A key that takes true or false. */
enum wanted {
	WANT_EITHER,
	WANT_TRUE,
	WANT_FALSE,
};

struct argument_test {
	char *name;
	struct pattern *pattern;
};

struct rule {
	int number; /* its place among all the rules that are tried, from 1 */
	const char *file;
	int line;    /* 0 for an implicit rule */
	bool is_own; /* it stands in the policy's own file; otherwise its members are borrowed */
	bool is_builtin;
	enum verdict action;
	char *reason;
	bool has_reason;      /* in the file */
	bool means_sandboxed; /* it has `sandboxed: true`, which only silences a warning */
	bool always_asks;     /* it has `remember: false` */
	bool only_tightens;   /* later rules decide; it turns their allow into a question */
	struct pattern *tool, *workspace, *caller, *client, *command, *path; /* NULL if left out */
	enum wanted outside, read_only, secret;
	bool contained, closed, guarded, scratch, tracked, reads_service;
	struct argument_test *arguments;
	size_t argument_count;
	/* NULL, or an array of {tool?, arguments, workspace?, caller?, client?} */
	json_t *examples;
	bool any_tool;    /* `tool` is left out, or is such as .* */
	bool any_command; /* the same of `command` */
};

struct policy {
	struct arena arena; /* holds all but the patterns and the array of rules */
	char *name;
	struct rule *rules;
	size_t rule_count, rule_capacity;
	size_t implicit_count;        /* the last rules of a team's policy, which no file holds */
	struct pattern **assignments; /* further NAME=value that need no approval */
	size_t assignment_count, own_assignment_count;
	struct policy_backend *backend;
	bool contains; /* some rule has `contained: true` */
	bool is_builtin;
	struct policy *base;                  /* the one that it extends, or NULL */
	struct policy *lenders, *next_lender; /* the others whose rules it borrows */
};

static inline bool
rule_looks_at_paths(const struct rule *rule)
{
	return rule->path != NULL || rule->outside != WANT_EITHER || rule->closed ||
	    rule->guarded || rule->scratch || rule->tracked || rule->secret != WANT_EITHER;
}

/* Whether it looks into a call's parts. The first matching rule that does not is the fallback. */
static inline bool
rule_is_explicit(const struct rule *rule)
{
	return rule->command != NULL || rule->read_only != WANT_EITHER || rule->reads_service ||
	    rule_looks_at_paths(rule);
}

/* Whether it holds only in some workspaces, or for some callers or clients. */
static inline bool
rule_names_a_source(const struct rule *rule)
{
	return rule->workspace != NULL || rule->caller != NULL || rule->client != NULL;
}

/* Whether it lets a contained command do whatever containment does not stop. */
static inline bool
rule_contains_anything(const struct rule *rule)
{
	return rule->contained && rule->action == VERDICT_ALLOW && rule->any_command &&
	    rule->read_only != WANT_TRUE && rule->path == NULL && rule->outside != WANT_TRUE &&
	    !rule->closed && !rule->guarded && !rule->scratch && !rule->tracked &&
	    rule->secret != WANT_TRUE && !rule->reads_service;
}

#endif
