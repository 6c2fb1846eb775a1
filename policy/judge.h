/* The verdict of a policy on one call. */
#ifndef POLICY_JUDGE_H
#define POLICY_JUDGE_H

#include "lib/arena.h"
#include "policy/context/question.h"
#include "policy/policy.h"
#include "policy/rules/grant_scope.h"
#include "policy/rules/verdict.h"

/* One simple command; or the whole call, if it has no shell line or that line was not parsed. */
struct judged_part {
	char *command; /* as typed, with assignments and redirections; else the tool and paths */
	size_t start, end; /* the bytes of the shell line to mark; both 0 if there are none */
	enum verdict verdict;
	int rule;        /* counted from 1; 0 if no rule decided */
	char *rule_file; /* NULL if no rule decided */
	int rule_line;
	char *reason;
	/*
	 * For a confirm: what "always" remembers. Readable text that is equal for two parts only if
	 * approving one is as good as approving the other. NULL if it cannot be remembered.
	 */
	char *grant_key;
	char *covers; /* with `grant_key`: the same for people, as in "rm -r build  (in sub)" */
	/*
	 * For a confirm that a grant for a prefix may cover: the words, each shell-quoted and
	 * joined by one space. NULL if it asks for a reason that a prefix does not show (a
	 * redirection, an assignment, a path, an unknown word).
	 */
	char *words;
	bool everywhere; /* a grant for `grant_key` holds in every workspace */
	/*
	 * For a confirm: what a card proposes in place of `grant_key`, or NULL. Grants cover the
	 * part if there is one for each of these.
	 */
	const struct grant_scope *scopes;
	bool always_asks; /* by `remember: false`: no grant and no mode answers for the person */
	long long grant;  /* the hub's: the grant that allows it, or 0 */
	struct arena scope_arena;
};

/* From now on no grant covers it, and "always" stores none. */
void judged_part_forget(struct judged_part *part);

struct judgement {
	enum verdict verdict;
	char *reason; /* the deciding part's */
	struct judged_part *parts;
	size_t part_count;
	size_t deciding; /* the first of the strictest parts; unused without parts */
	json_t *facts;   /* those that the verdict rests on: an object, perhaps empty */
	bool contained;  /* the call is to run contained, once it is allowed or approved */
	bool by_team;    /* a team's policy asks about some part, or denies it */
};

/* Always gives a verdict: whatever goes wrong is a denial that says why. */
void policy_judge(
    const struct policy *policy, const struct policy_question *question, struct judgement *out);

/* Frees the contents and zeroes it. Harmless on a zeroed one. */
void judgement_clear(struct judgement *judgement);

/*
 * {verdict, reason, contained, parts: [{command, verdict, rule, file, line, reason, grant, start,
 * end}]}
 */
json_t *judgement_to_json(const struct judgement *judgement);

/* One sentence for a model: which parts were denied and why, and that it may send the rest. */
char *judgement_denial(const struct judgement *judgement);

/* False if every call of the tool by that caller is denied, whatever its arguments. */
bool policy_may_admit(const struct policy *policy, const char *tool_name, const char *caller);

#endif
