#include "policy/context/eval.h"

#include <string.h>

#include "lib/text.h"
#include "protocol/facts.h"

void
eval_clear(struct eval *eval)
{
	json_decref(eval->facts);
	json_decref(eval->matches);
	json_decref(eval->own_variables);
	json_decref(eval->searched);
	arena_free(&eval->arena);
}

/* Of `cd a && ls && mkdir b`, people want to know why the last was allowed. */
static int
weight_of(const struct part *part)
{
	/* And of `cd ../a && git add . && git push`, why the line needs their keys. */
	if (part->verdict == VERDICT_CONFIRM && (part->only_moves || part->by_contained_rule))
		return !part->only_moves;
	if (part->verdict == VERDICT_CONFIRM)
		return part->rule == NULL
		    ? 2
		    : 2 + rule_is_explicit(part->rule) + (part->rule->command != NULL);
	return part->verdict != VERDICT_ALLOW || part->rule == NULL ? 0 : part->is_minor ? 1 : 2;
}

const struct part *
eval_deciding_part(const struct eval *eval)
{
	static const struct part nothing = { .reason = "there is nothing to run" };
	const struct part *deciding = eval->parts != NULL ? eval->parts : &nothing;

	for (const struct part *part = eval->parts; part != NULL; part = part->next)
		if (part->verdict > deciding->verdict ||
		    (part->verdict == deciding->verdict && weight_of(part) > weight_of(deciding)))
			deciding = part;
	return deciding;
}

struct part *
eval_add_part(struct eval *eval, struct span span, enum verdict verdict, const char *reason)
{
	struct part *part = ARENA_NEW(&eval->arena, struct part);

	*part = (struct part){ .span = span, .verdict = verdict, .reason = reason };
	*(eval->last_part != NULL ? &eval->last_part->next : &eval->parts) = part;
	eval->last_part = part;
	eval->part_count++;
	return part;
}

const struct grant_scope *
eval_action_scope(struct eval *eval, const char *name, const char *extent)
{
	struct grant_scope *scope = ARENA_NEW(&eval->arena, struct grant_scope);

	*scope = (struct grant_scope){ .kind = SCOPE_ACTION,
		.key = name,
		.covers = arena_printf(&eval->arena, "%s  (%s)", name, extent) };
	return scope;
}

json_t *
eval_rely_on(struct eval *eval, const char *name, const char *key, json_t *assumed_take)
{
	json_t *holder = eval->facts, *known = json_object_get(eval->question.facts, name);

	if (key != NULL) {
		known = json_object_get(known, key);
		if (json_object_get(eval->facts, name) == NULL)
			json_object_set_new(eval->facts, name, xcheck(json_object()));
		holder = json_object_get(eval->facts, name);
	}
	json_object_set(holder, key != NULL ? key : name, known != NULL ? known : assumed_take);
	json_decref(assumed_take);
	return known;
}

bool
eval_can_contain(struct eval *eval)
{
	const struct policy_question *question = &eval->question;

	/* A team's rules see a line alike at every level. */
	if (eval->policy->implicit_count > 0)
		return true;
	if (question->tool == NULL ||
	    json_is_false(tool_argument(question->tool, question->arguments, PARAM_SANDBOX)))
		return false;

	const json_t *known = eval_rely_on(eval, FACT_CONTAINED, NULL, json_true());
	return (known == NULL || json_is_true(known)) &&
	    json_get_bool(question->facts, FACT_SANDBOX, true);
}

const char *
eval_quote(struct eval *eval, const char *text)
{
	char *escaped = text_escaped(text, 60);
	const char *copy = arena_copy(&eval->arena, escaped, strlen(escaped));

	free(escaped);
	return copy;
}
