/* The compiled rules of a policy file. */
#ifndef POLICY_RULES_RULE_H
#define POLICY_RULES_RULE_H

#include "lib/arena.h"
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
	int number, line;
	const char *file;
	enum verdict action;
	char *reason;
	bool always_asks;                                           /* it has `remember: false` */
	struct pattern *tool, *workspace, *caller, *command, *path; /* NULL where left out */
	enum wanted outside, read_only, secret;
	bool contained, closed, guarded, reads_service;
	struct argument_test *arguments;
	size_t argument_count;
	bool any_tool;    /* `tool` is left out, or is such as .* */
	bool any_command; /* the same of `command` */
};

struct policy {
	struct arena arena; /* holds all but the patterns */
	char *name;
	struct rule *rules;
	size_t rule_count;
	struct pattern **assignments; /* further NAME=value that need no approval */
	size_t assignment_count;
	struct policy_backend *backend;
	bool contains; /* some rule has `contained: true` */
};

static inline bool
rule_looks_at_paths(const struct rule *rule)
{
	return rule->path != NULL || rule->outside != WANT_EITHER || rule->closed ||
	    rule->guarded || rule->secret != WANT_EITHER;
}

/* Whether it looks into a call's parts. The first matching rule that does not is the fallback. */
static inline bool
rule_is_explicit(const struct rule *rule)
{
	return rule->command != NULL || rule->read_only != WANT_EITHER || rule->reads_service ||
	    rule_looks_at_paths(rule);
}

/* Whether it lets a contained command do whatever containment does not stop. */
static inline bool
rule_contains_anything(const struct rule *rule)
{
	return rule->contained && rule->action == VERDICT_ALLOW && rule->any_command &&
	    rule->read_only != WANT_TRUE && rule->path == NULL && rule->outside != WANT_TRUE &&
	    !rule->closed && !rule->guarded && rule->secret != WANT_TRUE && !rule->reads_service;
}

#endif
