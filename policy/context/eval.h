/* The state of judging one call: the rules that apply, the facts relied on, the parts so far. */
#ifndef POLICY_CONTEXT_EVAL_H
#define POLICY_CONTEXT_EVAL_H

#include "policy/context/question.h"
#include "policy/rules/grant_scope.h"
#include "policy/rules/rule.h"
#include "policy/shell/ast.h"

#define EVAL_BUDGET 400000

enum pass {
	PASS_CONTAINED, /* with all rules */
	PASS_SANDBOXED, /* without the allow rules that have `contained: true` */
};

/* The verdict so far on one simple command. In a loop it is judged again on each visit. */
struct part {
	struct part *next;
	struct span span;
	enum verdict verdict;
	const struct rule *rule;
	const char *reason;
	const char *grant_key, *words;    /* what a grant remembers, or NULL */
	const char *covers;               /* `grant_key` as people are shown it */
	const struct grant_scope *scopes; /* grants for all of them cover it too */
	int grant_key_count;
	bool always_asks; /* a rule with `remember: false` asks about it */
	bool everywhere;  /* the grant holds in every workspace */
	bool is_minor;    /* it only reads, or needs no rule */
	/* On some visit a rule with `contained: true` decided; or one without. For cd, neither. */
	bool by_contained_rule, needs_more;
	bool only_moves; /* a cd, which needs no right, wherever it leads */
};

struct eval {
	const struct policy *policy;
	struct policy_question question;
	enum pass pass;
	struct arena arena;
	struct pattern_budget regex_budget;

	const struct rule **rules; /* the explicit ones that come before the fallback */
	size_t rule_count;
	const struct rule *fallback; /* NULL denies */
	bool looks_at_paths, looks_at_read_only, must_parse;
	bool allows_neutral;      /* cd, x=1 and the like need no rule */
	bool restricts_commands;  /* some deny or confirm rule looks at commands */
	bool contains_anything;   /* a rule lets any program run, as long as it is contained */
	bool has_searched_folder; /* an earlier part prints from files that it does not name */

	json_t *facts;   /* those that the verdict rests on */
	json_t *matches; /* from each match of a glob to its real path */
	/* NULL, or as keys the variables with a secret's name that the line itself has set. */
	json_t *own_variables;
	json_t *searched; /* NULL, or as keys what a client's own search would read */

	/*
	 * Roughly the bytes that may still be visited. Following values through loops and cds can
	 * take exponential time, so below zero they all count as unknown.
	 */
	long budget;
	long grant_key_budget; /* bytes; below zero, no further part can be remembered */

	struct part *parts, *last_part;
	size_t part_count;
};

/* No grant covers it, and "always" stores none. */
static inline void
part_forget(struct part *part)
{
	part->grant_key = part->words = NULL;
	part->scopes = NULL;
}

/* Even without following values it takes too long, so the call will be denied. */
static inline bool
eval_gave_up(const struct eval *eval)
{
	return eval->regex_budget.spent || eval->budget < -EVAL_BUDGET / 2;
}

static inline enum verdict
eval_fallback(const struct eval *eval)
{
	return eval->fallback != NULL ? eval->fallback->action : VERDICT_DENY;
}

/* Whether the line is judged for the rights that the policy's contained commands lack. */
static inline bool
eval_is_promoting(const struct eval *eval)
{
	return eval->policy->contains && eval->pass == PASS_SANDBOXED;
}

/* Whether the call can run contained. The verdict now rests on that. */
bool eval_can_contain(struct eval *eval);

/* Frees the contents, and with them the parts. */
void eval_clear(struct eval *eval);

/* The first of the strictest parts, and of allowed ones that which does most. Never none. */
const struct part *eval_deciding_part(const struct eval *eval) NEVER_NULL;

/* Appends a part that no rule decided and that cannot be remembered. */
struct part *eval_add_part(
    struct eval *eval, struct span span, enum verdict verdict, const char *reason) NEVER_NULL;

/*
 * Notes that the verdict rests on a fact (protocol/facts.h); with `key`, on that member of it.
 * Returns its value, or NULL if that is not known yet and `assumed_take` stands in for it.
 */
json_t *eval_rely_on(struct eval *eval, const char *name, const char *key, json_t *assumed_take);

/* The first 60 bytes or so of someone's text, made safe to put in a reason. */
const char *eval_quote(struct eval *eval, const char *text) NEVER_NULL;

/* The scope of the action `name`. `extent` tells people what it leaves open. */
const struct grant_scope *eval_action_scope(
    struct eval *eval, const char *name, const char *extent) NEVER_NULL;

#endif
