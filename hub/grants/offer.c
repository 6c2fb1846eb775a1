#include "hub/grants/offer.h"

#include <string.h>

#include "lib/text.h"

#define OFFERED_TEXT_BYTES KIB(1)
#define MAX_OFFERED_GRANTS 12
#define MAX_PREFIXED_PARTS 4
#define MAX_PREFIX_WORDS 4
#define MAX_PREFIX_BYTES 200

enum grant_form
offer_form(const struct judged_part *part, const char *prefix, bool proposed)
{
	if (prefix != NULL && *prefix != '\0' && text_starts_with_words(part->words, prefix))
		return FORM_PREFIX;
	if (proposed && part->scopes != NULL)
		return FORM_SCOPES;
	return part->grant_key != NULL ? FORM_EXACT : FORM_NONE;
}

char *
offer_describe_prefix(const char *prefix)
{
	return xasprintf("%s …  (with any further arguments, in any folder)", prefix);
}

json_t *
offer_clipped(const char *text, size_t max)
{
	struct buf out = { 0 };

	text_clip(&out, text, strlen(text), max);
	json_t *value = json_bytes(buf_text(&out), out.length);
	buf_free(&out);
	return value;
}

/* `seen` is the set of all lines, also of those that the card has no room for. */
static void
add_line(json_t *covers, json_t *seen, const char *text)
{
	if (json_object_get(seen, text) != NULL)
		return;
	json_object_set_new_nocheck(seen, text, json_true());
	if (json_array_size(covers) < MAX_OFFERED_GRANTS)
		json_array_append_new(covers, offer_clipped(text, OFFERED_TEXT_BYTES));
}

/* A new {covers, more, whole} for an answer, or NULL if that would remember nothing. */
static json_t *
describe_answer(const struct judgement *judgement, const char *prefix, bool proposed)
{
	json_t *covers = json_array(), *seen = json_object(), *answer = NULL;
	bool is_whole = true;

	if (prefix != NULL) {
		char *description = offer_describe_prefix(prefix);

		add_line(covers, seen, description);
		free(description);
	}
	for (size_t i = 0; i < judgement->part_count; i++) {
		const struct judged_part *part = &judgement->parts[i];
		enum grant_form form = offer_form(part, prefix, proposed);

		if (part->verdict != VERDICT_CONFIRM)
			continue;
		is_whole &= form != FORM_NONE;
		if (form == FORM_EXACT)
			add_line(covers, seen, part->covers);
		for (const struct grant_scope *scope = part->scopes;
		     scope != NULL && form == FORM_SCOPES; scope = scope->next)
			add_line(covers, seen, scope->covers);
	}
	if (json_array_size(covers) > 0)
		answer = json_build("{s:O, s:I, s:b}", "covers", covers, "more",
		    (json_int_t)(json_object_size(seen) - json_array_size(covers)), "whole",
		    is_whole);
	json_decref(covers);
	json_decref(seen);
	return answer;
}

static json_t *
choice_of(const struct judgement *judgement, const char *prefix)
{
	json_t *choice = describe_answer(judgement, prefix, false);

	if (choice != NULL)
		json_object_set_new(choice, "prefix", json_text(prefix));
	return choice;
}

/* The length of the first `count` of the shell-quoted words; 0 if there are fewer. */
static size_t
length_of_words(const char *words, int count)
{
	bool quoted = false;

	for (size_t at = 0; words[at] != '\0'; at++) {
		if (words[at] == '\\' && !quoted && words[at + 1] != '\0')
			at++;
		else if (words[at] == '\'')
			quoted = !quoted;
		if (!quoted && words[at] != ' ' &&
		    (words[at + 1] == ' ' || words[at + 1] == '\0') && --count == 0)
			return at + 1;
	}
	return 0;
}

static void
offer_prefixes(
    json_t *choices, json_t *offered, const struct judgement *judgement, const char *words)
{
	for (int count = MAX_PREFIX_WORDS; count > 0; count--) {
		size_t length = length_of_words(words, count);
		if (length == 0 || length > MAX_PREFIX_BYTES)
			continue;

		char *prefix = xstrndup(words, length);
		if (json_object_get(offered, prefix) == NULL)
			json_array_append_new(choices, choice_of(judgement, prefix));
		json_object_set_new(offered, prefix, json_true());
		free(prefix);
	}
}

json_t *
offer_choices(const struct judgement *judgement)
{
	json_t *choices = json_array(), *offered = json_object(),
	       *exact = choice_of(judgement, NULL);

	if (exact != NULL)
		json_array_append_new(choices, exact);
	for (size_t i = 0, left = MAX_PREFIXED_PARTS; i < judgement->part_count && left > 0; i++) {
		const struct judged_part *part = &judgement->parts[i];

		if (part->verdict == VERDICT_CONFIRM && part->words != NULL) {
			offer_prefixes(choices, offered, judgement, part->words);
			left--;
		}
	}
	json_decref(offered);
	return choices;
}

json_t *
offer_proposal(const struct judgement *judgement)
{
	json_t *proposal = describe_answer(judgement, NULL, true);
	bool is_wider = false;

	if (proposal == NULL)
		return json_null();
	for (size_t i = 0; i < judgement->part_count; i++)
		is_wider |= judgement->parts[i].verdict == VERDICT_CONFIRM &&
		    judgement->parts[i].scopes != NULL;
	json_object_set_new(proposal, "wider", json_boolean(is_wider));
	return proposal;
}
