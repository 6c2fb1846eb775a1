#include "policy/context/eval.h"

#include <string.h>

#include "lib/text.h"

void
trial_clear(struct trial *trial)
{
	json_decref(trial->facts);
	json_decref(trial->matches);
	arena_free(&trial->arena);
}

const struct part *
trial_deciding_part(const struct trial *trial)
{
	static const struct part nothing = { .reason = "there is nothing to run" };
	const struct part *deciding = trial->parts != NULL ? trial->parts : &nothing;

	for (const struct part *part = trial->parts; part != NULL; part = part->next)
		if (part->verdict > deciding->verdict)
			deciding = part;
	return deciding;
}

struct part *
trial_add_part(struct trial *trial, struct span span, enum verdict verdict, const char *reason)
{
	struct part *part = ARENA_NEW(&trial->arena, struct part);

	*part = (struct part){ .span = span, .verdict = verdict, .reason = reason };
	*(trial->last_part != NULL ? &trial->last_part->next : &trial->parts) = part;
	trial->last_part = part;
	trial->part_count++;
	return part;
}

json_t *
trial_fact(const struct trial *trial, const char *name)
{
	return json_object_get(trial->question.facts, name);
}

void
trial_rely(struct trial *trial, const char *name, const char *key, json_t *value_take)
{
	json_t *holder = trial->facts;

	if (key != NULL && (holder = json_object_get(trial->facts, name)) == NULL) {
		holder = xcheck(json_object());
		json_object_set_new(trial->facts, name, holder);
	}
	json_object_set_new(holder, key != NULL ? key : name, xcheck(value_take));
}

const char *
trial_quote(struct trial *trial, const char *text)
{
	char *escaped = text_escaped(text, 60);
	const char *copy = arena_copy(&trial->arena, escaped, strlen(escaped));

	free(escaped);
	return copy;
}
