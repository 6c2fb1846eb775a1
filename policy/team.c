#include "policy/team.h"

#include <string.h>

#include "lib/text.h"
#include "policy/eval/call.h"

/* With its file and line, a reason still fits into what a denial quotes. */
#define MAX_REASON_BYTES 160

static const char guard_text[] =
    "rules:\n"
    "- match: {read_only: false, path: '(?i)(^|/)\\.signalbox(/policy\\.[^/]*)?$'}\n"
    "  action: confirm\n"
    "  remember: false\n"
    "  reason: it may change the team's policy\n";

/* Both walk the line in one order, so the search starts after the last that was found. */
static struct judged_part *
find_twin(const struct judgement *judgement, size_t count, const struct part *part, size_t *from)
{
	for (size_t tried = 0; tried < count; tried++) {
		size_t at = (*from + tried) % count;
		struct judged_part *twin = &judgement->parts[at];

		if (twin->start == part->span.start && twin->end == part->span.end &&
		    strlen(twin->command) == part->span.length &&
		    memcmp(twin->command, part->span.text, part->span.length) == 0) {
			*from = at + 1;
			return twin;
		}
	}
	return NULL;
}

static struct judged_part *
add_twin(struct judgement *judgement, const struct part *part)
{
	struct judged_part *twin = &judgement->parts[judgement->part_count++];

	*twin = (struct judged_part){ .command = xstrndup(part->span.text, part->span.length),
		.start = part->span.start,
		.end = part->span.end,
		.verdict = VERDICT_ALLOW };
	return twin;
}

static void
replace(char **text, char *new_take)
{
	free(*text);
	*text = new_take;
}

/* A folder was granted for lying outside, which says nothing about what a team keeps in it. */
static bool
has_only_actions(const struct grant_scope *scopes)
{
	for (const struct grant_scope *scope = scopes; scope != NULL; scope = scope->next)
		if (scope->kind != SCOPE_ACTION)
			return false;
	return scopes != NULL;
}

static void
add_scopes(struct judged_part *twin, const struct grant_scope *scopes)
{
	for (const struct grant_scope *scope = scopes; scope != NULL; scope = scope->next) {
		const struct grant_scope *known = twin->scopes;

		while (known != NULL && !text_equal(known->key, scope->key))
			known = known->next;
		if (known != NULL)
			continue;

		struct grant_scope *copy = ARENA_NEW(&twin->scope_arena, struct grant_scope);
		*copy = (struct grant_scope){ .next = twin->scopes,
			.kind = scope->kind,
			.key = arena_printf(&twin->scope_arena, "%s", scope->key),
			.covers = arena_printf(&twin->scope_arena, "%s", scope->covers) };
		twin->scopes = copy;
	}
}

/* What "always" remembers of a part that the team asks about. */
static void
narrow_grants(struct judged_part *twin, const struct part *part)
{
	bool asked = twin->verdict == VERDICT_CONFIRM;

	if (!asked) {
		replace(&twin->grant_key, xstrdup_or_null(part->grant_key));
		replace(&twin->covers, part->grant_key != NULL ? xstrdup(part->covers) : NULL);
		replace(&twin->words, xstrdup_or_null(part->words));
		twin->everywhere = part->everywhere;
	} else if (part->grant_key == NULL) {
		replace(&twin->grant_key, NULL);
	} else if (twin->grant_key != NULL && !text_equal(twin->grant_key, part->grant_key)) {
		/* The longer key adds paths or arguments that only one of the two looks at. */
		if (strlen(part->grant_key) > strlen(twin->grant_key))
			replace(&twin->covers, xstrdup(part->covers));
		replace(&twin->grant_key, xasprintf("%s\n%s", twin->grant_key, part->grant_key));
		twin->everywhere &= part->everywhere;
	}
	if (part->words == NULL)
		replace(&twin->words, NULL);
	if (has_only_actions(part->scopes) && (!asked || twin->scopes != NULL))
		add_scopes(twin, part->scopes);
	else
		twin->scopes = NULL;
	twin->always_asks |= part->always_asks;
	if (twin->always_asks)
		judged_part_forget(twin);
}

/* A repository's words are shown as its own, and cannot steer a terminal. */
static char *
reason_of(const struct part *part, const char *file)
{
	if (file == NULL)
		return xstrdup(part->reason);

	char *text = text_escaped(part->reason, MAX_REASON_BYTES);
	char *reason = part->rule != NULL ? xasprintf("%s (%s:%d)", text, file, part->rule->line)
					  : xasprintf("%s (%s)", text, file);

	free(text);
	return reason;
}

static void
tighten_part(struct judged_part *twin, const struct part *part, const char *file)
{
	bool both_ask = twin->verdict == VERDICT_CONFIRM && part->verdict == VERDICT_CONFIRM;
	char *reason = reason_of(part, file);

	if (part->verdict == VERDICT_CONFIRM)
		narrow_grants(twin, part);
	else
		judged_part_forget(twin);
	twin->verdict = part->verdict;
	/* Without a rule, both have the same doubt. */
	if (!both_ask || part->rule != NULL) {
		replace(&twin->reason,
		    both_ask ? xasprintf("%s; and %s", reason, twin->reason) : xstrdup(reason));
		replace(&twin->rule_file, part->rule != NULL ? xstrdup_or_null(file) : NULL);
		twin->rule_line = twin->rule_file != NULL ? part->rule->line : 0;
		twin->rule = 0;
	}
	free(reason);
}

/* `file` is NULL for the guard, of which only the rule counts. */
static void
tighten(const struct policy *policy, const char *file, const struct policy_question *question,
    struct judgement *judgement)
{
	size_t count = judgement->part_count, from = 0;
	bool decides = false;
	struct eval eval;

	/* The second pass is about the level, in which a team has no say. */
	call_judge(&eval, policy, question, PASS_CONTAINED, NULL);
	json_object_update_recursive(judgement->facts, eval.facts);
	judgement->parts =
	    xreallocarray(judgement->parts, count + eval.part_count + 1, sizeof(*judgement->parts));
	for (const struct part *part = eval.parts; part != NULL; part = part->next) {
		if (part->verdict == VERDICT_ALLOW || (file == NULL && part->rule == NULL))
			continue;

		struct judged_part *twin = find_twin(judgement, count, part, &from);
		if (twin == NULL)
			twin = add_twin(judgement, part);
		if (twin->verdict == VERDICT_DENY)
			continue;
		tighten_part(twin, part, file);
		judgement->by_team = true;
		if (twin->verdict > judgement->verdict ||
		    (twin->verdict == judgement->verdict && !decides && part->rule != NULL)) {
			decides = part->rule != NULL;
			judgement->verdict = twin->verdict;
			judgement->deciding = (size_t)(twin - judgement->parts);
			replace(&judgement->reason, xstrdup(twin->reason));
		}
	}
	eval_clear(&eval);
}

void
team_tighten(
    const struct policy *team, const struct policy_question *question, struct judgement *judgement)
{
	tighten(team, team->name, question, judgement);
}

void
team_guard(const struct policy_question *question, struct judgement *judgement)
{
	static const struct policy *guard;
	struct error err;

	if (judgement->contained || question->tool == NULL ||
	    !(question->tool->traits & TOOL_CHANGES))
		return;
	if (guard == NULL)
		guard =
		    xcheck(policy_parse_team("guard", guard_text, strlen(guard_text), false, &err));
	tighten(guard, NULL, question, judgement);
}
