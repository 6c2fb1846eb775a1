#include "policy/judge.h"

#include <string.h>

#include "lib/text.h"
#include "policy/eval/passes.h"

#define MAX_DENIALS_NAMED 5

static const char *
copy_text(struct arena *arena, const char *text)
{
	return text != NULL ? arena_copy(arena, text, strlen(text)) : NULL;
}

static void
copy_scopes(struct judged_part *part, const struct grant_scope *scopes)
{
	struct arena *arena = &part->scope_arena;

	for (const struct grant_scope **end = &part->scopes; scopes != NULL;
	     scopes = scopes->next) {
		struct grant_scope *copy = ARENA_NEW(arena, struct grant_scope);

		*copy = (struct grant_scope){ NULL, scopes->kind, copy_text(arena, scopes->key),
			copy_text(arena, scopes->folder), copy_text(arena, scopes->covers) };
		*end = copy;
		end = &copy->next;
	}
}

void
judged_part_forget(struct judged_part *part)
{
	free(part->grant_key);
	free(part->words);
	part->grant_key = part->words = NULL;
	part->scopes = NULL;
}

void
policy_judge(
    const struct policy *policy, const struct policy_question *question, struct judgement *out)
{
	struct passes passes;

	passes_judge(&passes, policy, question);

	const struct eval *eval = passes.last;
	const struct part *deciding = eval_deciding_part(eval);
	*out = (struct judgement){ .verdict = deciding->verdict,
		.reason = xstrdup(deciding->reason),
		.parts = xcalloc(eval->part_count + 1, sizeof(*out->parts)),
		.facts = json_incref(eval->facts),
		.contained = passes.contained };
	for (const struct part *part = eval->parts; part != NULL; part = part->next) {
		bool asks = part->verdict == VERDICT_CONFIRM;

		if (part == deciding)
			out->deciding = out->part_count;
		struct judged_part *judged = &out->parts[out->part_count++];
		*judged = (struct judged_part){
			.command = xstrndup(part->span.text, part->span.length),
			.start = part->span.start,
			.end = part->span.end,
			.verdict = part->verdict,
			.rule = part->rule != NULL ? part->rule->number : 0,
			.rule_file = part->rule != NULL ? xstrdup(part->rule->file) : NULL,
			.rule_line = part->rule != NULL ? part->rule->line : 0,
			.reason = xstrdup(part->reason),
			.grant_key = asks ? xstrdup_or_null(part->grant_key) : NULL,
			.covers = asks && part->grant_key != NULL ? xstrdup(part->covers) : NULL,
			.words = asks ? xstrdup_or_null(part->words) : NULL,
			.everywhere = asks && part->everywhere,
			.always_asks = asks && part->always_asks,
		};
		copy_scopes(judged, asks ? part->scopes : NULL);
		if (judged->always_asks)
			judged_part_forget(judged);
	}
	passes_clear(&passes);
}

void
judgement_clear(struct judgement *judgement)
{
	for (size_t i = 0; i < judgement->part_count; i++) {
		free(judgement->parts[i].command);
		free(judgement->parts[i].reason);
		free(judgement->parts[i].grant_key);
		free(judgement->parts[i].covers);
		free(judgement->parts[i].words);
		free(judgement->parts[i].rule_file);
		arena_free(&judgement->parts[i].scope_arena);
	}
	free(judgement->parts);
	free(judgement->reason);
	json_decref(judgement->facts);
	*judgement = (struct judgement){ 0 };
}

static json_t *
number_or_null(json_int_t number)
{
	return number != 0 ? json_integer(number) : json_null();
}

json_t *
judgement_to_json(const struct judgement *judgement)
{
	json_t *parts = xcheck(json_array());

	for (size_t i = 0; i < judgement->part_count; i++) {
		const struct judged_part *part = &judgement->parts[i];

		json_array_append_new(parts,
		    json_build("{so ss so so so so so sI sI}", "command", json_text(part->command),
			"verdict", verdict_name(part->verdict), "rule", number_or_null(part->rule),
			"file", json_text(part->rule_file), "line", number_or_null(part->rule_line),
			"reason", json_text(part->reason), "grant", number_or_null(part->grant),
			"start", (json_int_t)part->start, "end", (json_int_t)part->end));
	}
	return json_build("{ss so sb so}", "verdict", verdict_name(judgement->verdict), "reason",
	    json_text(judgement->reason), "contained", judgement->contained, "parts", parts);
}

char *
judgement_denial(const struct judgement *judgement)
{
	struct buf text = { 0 };
	size_t denied = 0;

	buf_puts(&text, "The policy denied ");
	for (size_t i = 0; i < judgement->part_count; i++) {
		const struct judged_part *part = &judgement->parts[i];

		if (part->verdict != VERDICT_DENY || denied++ >= MAX_DENIALS_NAMED)
			continue;

		char *command = text_escaped(part->command, 120),
		     *reason = text_escaped(part->reason, 200);
		buf_printf(&text, "%s`%s` (%s)", denied > 1 ? ", " : "", command, reason);
		free(command);
		free(reason);
	}
	if (denied == 0)
		buf_printf(&text, "the call (%s)", judgement->reason);
	if (denied > MAX_DENIALS_NAMED)
		buf_printf(&text, " and %zu more", denied - MAX_DENIALS_NAMED);
	buf_puts(&text, ", so nothing was run");
	if (denied > 0 && denied < judgement->part_count)
		buf_printf(&text, "; you may send the rest without %s", denied > 1 ? "them" : "it");
	buf_putc(&text, '.');
	return buf_take(&text);
}
