#include "policy/eval/passes.h"

#include "policy/eval/call.h"

#define SHARES "get the keys that another part of the line needs"
#define BORROWS "this part would " SHARES "; as a separate call it needs no question"
#define BORROWS_TOO "it would also " SHARES "; as a separate call it stays contained"
#define LIFTS "it asks to run outside containment, with your keys and the network"

static bool
needs_more(const struct eval *eval)
{
	for (const struct part *part = eval->parts; part != NULL; part = part->next)
		if (part->needs_more && !part->only_moves)
			return true;
	return false;
}

/* Each pass parses for itself, so parts are paired by their place and text. */
static const char *
place_of(struct eval *eval, const struct part *part)
{
	return arena_printf(&eval->arena, "%zu %zu %.*s", part->span.start, part->span.end,
	    (int)part->span.length, part->span.text);
}

/* Gives a part of the second pass what the first made of it. */
static void
carry_over(struct eval *second, struct part *part, const struct part *first, bool is_lifted)
{
	bool has_no_rule = part->verdict == VERDICT_DENY && part->rule == NULL;

	part->by_contained_rule |= first->by_contained_rule;
	part->always_asks |= first->always_asks;
	/* A scope answers only the question that this pass has seen. */
	if (first->verdict == VERDICT_CONFIRM && first->rule != part->rule)
		part->scopes = NULL;
	if (first->verdict == VERDICT_CONFIRM && part->verdict == VERDICT_ALLOW) {
		part->verdict = VERDICT_CONFIRM;
		part->rule = first->rule;
		part->reason = first->reason;
	} else if (is_lifted && has_no_rule && first->by_contained_rule) {
		part->verdict = VERDICT_CONFIRM;
		part->reason = LIFTS;
	} else if (part->verdict == VERDICT_CONFIRM && !first->needs_more && !is_lifted) {
		part->reason = first->verdict == VERDICT_CONFIRM ? first->reason : BORROWS;
	} else if (part->verdict == VERDICT_CONFIRM && first->verdict == VERDICT_CONFIRM &&
	    part->rule == second->fallback && first->rule != part->rule) {
		/* Only the first pass knows that $x is push. */
		part->reason = first->reason;
	}
	if (first->verdict == VERDICT_CONFIRM && part->verdict == VERDICT_CONFIRM &&
	    !first->needs_more && !is_lifted)
		part->reason = arena_printf(&second->arena, "%s; and " BORROWS_TOO, part->reason);
	if (part->by_contained_rule || !first->needs_more)
		part_forget(part);
}

/* Every question of the first pass stands, also about a part that only it has found. */
static void
merge(struct eval *second, const struct eval *first, bool is_lifted)
{
	const struct part **parts =
	    ARENA_ARRAY(&second->arena, const struct part *, first->part_count);
	json_t *places = xcheck(json_object());
	size_t count = 0;

	for (const struct part *part = first->parts; part != NULL; part = part->next) {
		const char *place = place_of(second, part);

		if (json_object_get(places, place) == NULL)
			json_object_set_new_nocheck(places, place, xcheck(json_array()));
		json_array_append_new(
		    json_object_get(places, place), json_integer((json_int_t)count));
		parts[count++] = part;
	}
	for (struct part *part = second->parts; part != NULL; part = part->next) {
		json_t *indexes = json_object_get(places, place_of(second, part));

		if (json_array_size(indexes) == 0) {
			part_forget(part);
			continue;
		}
		size_t index = (size_t)json_integer_value(json_array_get(indexes, 0));
		json_array_remove(indexes, 0);
		carry_over(second, part, parts[index], is_lifted);
		parts[index] = NULL;
	}
	for (size_t i = 0; i < count; i++) {
		if (parts[i] == NULL || parts[i]->verdict != VERDICT_CONFIRM)
			continue;

		struct part *part =
		    eval_add_part(second, parts[i]->span, VERDICT_CONFIRM, parts[i]->reason);
		part->rule = parts[i]->rule;
		part->by_contained_rule = parts[i]->by_contained_rule;
		part->always_asks = parts[i]->always_asks;
		part_forget(part);
	}
	json_decref(places);
}

static void
ask_for_lifting(struct eval *eval)
{
	if (eval->part_count == 0)
		eval_add_part(eval, (struct span){ .text = "" }, VERDICT_ALLOW, LIFTS);
	for (struct part *part = eval->parts; part != NULL; part = part->next) {
		if (part->verdict == VERDICT_DENY)
			continue;
		if (part->verdict == VERDICT_ALLOW || part->rule == NULL ||
		    part->rule == eval->fallback) {
			part->verdict = VERDICT_CONFIRM;
			part->rule = NULL;
			part->reason = LIFTS;
		} else {
			part->reason = arena_printf(&eval->arena, "%s; and " LIFTS, part->reason);
		}
		part_forget(part);
	}
}

void
passes_judge(
    struct passes *passes, const struct policy *policy, const struct policy_question *question)
{
	const struct tool *tool = question->tool;
	struct eval *first = &passes->first, *second = &passes->second;

	*passes = (struct passes){ .last = first };
	call_judge(first, policy, question, PASS_CONTAINED, NULL);
	if (!policy->contains || eval_deciding_part(first)->verdict == VERDICT_DENY)
		return;
	/* Input has the level of the program that gets it. */
	if (tool_param(tool, PARAM_KEYS) != NULL)
		passes->contained = eval_can_contain(first);
	if (!call_starts_program(first))
		return;

	bool can_contain = eval_can_contain(first);
	/* A terminal has no line yet, and each that it gets is judged for its own level. */
	if (!(tool->traits & TOOL_RUNS_CODE)) {
		passes->contained = can_contain;
		return;
	}
	bool is_lifted = json_is_false(tool_argument(tool, question->arguments, PARAM_CONTAINED));
	passes->contained = can_contain && !is_lifted && !needs_more(first);
	if (passes->contained)
		return;

	call_judge(second, policy, question, PASS_SANDBOXED, NULL);
	passes->last = second;
	json_object_update_recursive(second->facts, first->facts);
	if (can_contain)
		merge(second, first, is_lifted);
	/* `sandbox: false` has asked already, for more. */
	if (is_lifted && !json_is_false(tool_argument(tool, question->arguments, PARAM_SANDBOX)))
		ask_for_lifting(second);
}

void
passes_clear(struct passes *passes)
{
	eval_clear(&passes->first);
	eval_clear(&passes->second);
}
