#include "policy/eval/parts.h"

#include "lib/text.h"
#include "policy/eval/scopes.h"
#include "policy/eval/unfiltered.h"
#include "policy/grants/grant_key.h"
#include "policy/grants/searches.h"
#include "policy/shell/names.h"

#define MAX_GRANT_KEYS 16
#define RUN_BY_ANOTHER                                                          \
	"it needs your keys, and the program that runs it would get them too; " \
	"sent by itself, it needs no question"

/*
 * Whether the command leaves containment for an argument alone, as `jest ~/a` and `jest '$A_KEY'`
 * do. Its program may be any, and so may obey a file that contained commands can write.
 */
static bool
is_promoted_by_argument(struct eval *eval, const struct findings *findings, const struct rule *rule)
{
	if (!eval_is_promoting(eval) || findings->reads_only || findings->count == 0 ||
	    rule == NULL || rule == eval->fallback || !eval_can_contain(eval))
		return false;
	if (rule->command == NULL)
		return rule_looks_at_paths(rule);
	for (size_t i = 1; i < findings->count && !pattern_is_anchored(rule->command); i++)
		if (strchr(findings->words[i]->text, '$') != NULL)
			return true;
	return false;
}

/* A command that asks in several folders, or for several values, is remembered with all of them. */
static void
extend_grant_key(struct eval *eval, struct part *part, const struct findings *findings)
{
	const char *covers = NULL, *grant_key = grant_key_of_command(eval, findings, &covers);

	if (grant_key == NULL || part->grant_key_count++ == MAX_GRANT_KEYS) {
		part->grant_key = NULL;
	} else if (strcmp(part->grant_key, grant_key) != 0) {
		eval->grant_key_budget -= (long)strlen(part->grant_key);
		part->grant_key = arena_printf(&eval->arena, "%s\n%s", part->grant_key, grant_key);
		part->covers =
		    arena_printf(&eval->arena, "%s together with %s", part->covers, covers);
	}
}

void
parts_judge(struct eval *eval, const struct findings *findings, struct part **part,
    enum verdict min_verdict)
{
	struct match match = match_rules(eval, findings);

	eval->has_searched_folder |= findings->paths != NULL && searches_folders(findings);
	unfiltered_note(eval, findings);
	/* Found only by a guess, it would go unnoticed, run contained and fail. */
	if (min_verdict == VERDICT_CONFIRM &&
	    (match.verdict == VERDICT_ALLOW || match.is_tightened) && match.needs_more &&
	    findings->reads_service)
		match = (struct match){
			.verdict = VERDICT_CONFIRM, .reason = RUN_BY_ANOTHER, .needs_more = true
		};
	/* As an allow it would have been passed over, and had no say in the level. */
	if (match.is_tightened && min_verdict != VERDICT_ALLOW)
		match.by_contained_rule = match.needs_more = false;
	if (match.verdict < min_verdict ||
	    (min_verdict == VERDICT_DENY && match.rule == eval->fallback))
		return;
	bool is_new = *part == NULL;
	bool has_no_grant =
	    match.verdict == VERDICT_CONFIRM && is_promoted_by_argument(eval, findings, match.rule);
	bool no_prefix_grant = has_no_grant || findings->no_prefix_grant || match.is_in_doubt ||
	    match.is_restricted_by_path;

	if (is_new)
		*part = eval_add_part(eval, findings->span, match.verdict, NULL);
	(*part)->by_contained_rule |= match.by_contained_rule;
	(*part)->only_moves = findings->neutral && findings->count > 0 &&
	    findings->targets == NULL && name_in("cd pushd popd", findings->words[0]->text);
	(*part)->always_asks |= match.always_asks;
	(*part)->needs_more |= match.needs_more;
	if (!is_new && (*part)->verdict >= match.verdict) {
		if (match.verdict != VERDICT_CONFIRM || (*part)->verdict != VERDICT_CONFIRM)
			return;
		if (has_no_grant)
			part_forget(*part);
		if ((*part)->scopes != NULL)
			(*part)->scopes = scopes_join(
			    eval, (*part)->scopes, scopes_of_command(eval, findings, &match));
		if ((*part)->grant_key != NULL)
			extend_grant_key(eval, *part, findings);
		if (no_prefix_grant)
			(*part)->words = NULL;
		return;
	}
	(*part)->verdict = match.verdict;
	(*part)->rule = match.rule;
	(*part)->reason = match.reason;
	(*part)->is_minor =
	    findings->neutral || (findings->reads_only && findings->side_effect == NULL);
	if (match.verdict == VERDICT_CONFIRM) {
		(*part)->grant_key =
		    has_no_grant ? NULL : grant_key_of_command(eval, findings, &(*part)->covers);
		(*part)->words = no_prefix_grant ? NULL : grant_key_words(eval, findings);
		(*part)->scopes = has_no_grant ? NULL : scopes_of_command(eval, findings, &match);

		const char *secret = scopes_secret_searched(eval, findings, match.rule);
		if (secret != NULL)
			(*part)->reason = arena_printf(
			    &eval->arena, "%s; and the search would read %s", match.reason, secret);
	}
}
