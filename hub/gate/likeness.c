#include "hub/gate/likeness.h"

#include "lib/text.h"

static json_t *
arguments_that_matter(const struct call_input *input)
{
	json_t *kept = json_copy(input->arguments);

	for (const struct param *param = input->tool != NULL ? input->tool->params : NULL;
	     param != NULL && param->name != NULL; param++)
		if (param->kind == PARAM_SECONDS || text_equal(param->name, "max_bytes") ||
		    (param->kind == PARAM_TERMINAL && call_input_command(input) != NULL))
			json_object_del(kept, param->name);
	return kept;
}

static bool
are_the_same(const struct call_input *a, const struct call_input *b)
{
	json_t *of_a = arguments_that_matter(a), *of_b = arguments_that_matter(b);
	bool same = text_equal(a->tool_name, b->tool_name) && json_equal(of_a, of_b);

	json_decref(of_a);
	json_decref(of_b);
	return same;
}

/* A new set of the spellings of what asks. A line may have thousands of parts. */
static json_t *
subjects_of(const struct execution *call)
{
	json_t *subjects = json_object();
	const char *path =
	    json_string_value(tool_argument(call->input->tool, call->input->arguments, PARAM_PATH));

	if (path != NULL)
		json_object_set_new_nocheck(subjects, path, json_true());
	for (size_t i = 0; i < call->judgement->part_count; i++) {
		const struct judged_part *part = &call->judgement->parts[i];
		const char *spellings[] = { part->command, part->grant_key, part->words };

		for (size_t k = 0; k < COUNT_OF(spellings) && part->verdict == VERDICT_CONFIRM; k++)
			if (spellings[k] != NULL)
				json_object_set_new_nocheck(subjects, spellings[k], json_true());
	}
	return subjects;
}

enum likeness
likeness_of(const struct execution *a, const struct execution *b)
{
	const char *here = a->input->workspace, *there = b->input->workspace;

	if (!text_equal(a->input->who.name, b->input->who.name) ||
	    (here != there && !text_equal(here, there)))
		return LIKENESS_NONE;
	if (are_the_same(a->input, b->input))
		return LIKENESS_SAME;

	json_t *all = subjects_of(a), *of_b = subjects_of(b);
	size_t if_apart = json_object_size(all) + json_object_size(of_b);

	json_object_update_new(all, of_b);
	bool overlap = json_object_size(all) < if_apart;
	json_decref(all);
	return overlap ? LIKENESS_PART : LIKENESS_NONE;
}
