/* The judging of one call: the rules that apply, the facts relied on, and the parts so far. */
#ifndef POLICY_CONTEXT_EVAL_H
#define POLICY_CONTEXT_EVAL_H

#include "policy/context/question.h"
#include "policy/rules/rule.h"
#include "policy/shell/ast.h"

#define TRIAL_FUEL 400000

/* A judged_part in the making. A command in a loop is judged many times into the same one. */
struct part {
	struct part *next;
	struct span span;
	enum verdict verdict;
	const struct rule *rule;
	const char *reason, *identity, *words;
	int identity_count;
};

struct trial {
	const struct policy *policy;
	struct policy_question question;
	struct arena arena;
	struct pattern_budget budget;

	const struct rule **rules; /* the explicit ones that come before the fallback */
	size_t rule_count;
	const struct rule *fallback; /* NULL denies */
	bool looks_at_paths, looks_at_reading;
	bool allows_for_free; /* cd, x=1 and the like need no rule */

	json_t *facts;   /* relied on */
	json_t *matches; /* where the matches of globs lead */

	/*
	 * Roughly the bytes that may still be visited. Following values through loops and cds can
	 * take exponential time, so when this runs out they all count as unknown.
	 */
	long fuel;
	long identity_fuel;

	struct part *parts, *last_part;
	size_t part_count;
};

/* Even without following values it takes too long, so the call will be denied. */
static inline bool
trial_gave_up(const struct trial *trial)
{
	return trial->budget.spent || trial->fuel < -TRIAL_FUEL / 2;
}

static inline enum verdict
trial_fallback(const struct trial *trial)
{
	return trial->fallback != NULL ? trial->fallback->action : VERDICT_DENY;
}

/* Frees the contents, and with them the parts. */
void trial_clear(struct trial *trial);

/* The first of the strictest parts. If there are none, one that allows. */
const struct part *trial_deciding_part(const struct trial *trial) NEVER_NULL;

/* Appends a part that no rule decided and that cannot be remembered. */
struct part *trial_add_part(
    struct trial *trial, struct span span, enum verdict verdict, const char *reason) NEVER_NULL;

/* The fact as known so far, or NULL. */
json_t *trial_fact(const struct trial *trial, const char *name);

/* Notes that the verdict rests on a fact; with `key`, on that member of it. */
void trial_rely(struct trial *trial, const char *name, const char *key, json_t *value_take);

/* The first 60 bytes or so of someone's text, made safe to put in a reason. */
const char *trial_quote(struct trial *trial, const char *text) NEVER_NULL;

#endif
