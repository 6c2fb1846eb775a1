#include "hub/exec/search.h"

#include "lib/text.h"
#include "protocol/tools/files.h"

#define MAX_BATCHES 25

bool
search_filter_applies(const struct gate_case *subject)
{
	return text_equal(subject->tool_name, "agent_search");
}

/* The agent reports real paths, so the assumption that they hold no links is right. */
static enum verdict
verdict_on(const struct hub *hub, const struct gate_case *subject, const char *tool_name,
    json_t *arguments_take)
{
	struct gate_case other = *subject;
	struct judgement judgement;

	other.tool_name = (char *)tool_name;
	other.tool = catalog_find(tool_name);
	other.arguments = arguments_take;
	other.facts = NULL;
	case_judge(hub, &other, &judgement);
	enum verdict verdict = judgement.verdict;
	judgement_clear(&judgement);
	json_decref(arguments_take);
	return verdict;
}

/* A rule that keeps searches away from a file also holds when they start above it. */
static bool
may_show(const struct hub *hub, const struct gate_case *subject, const struct ruling *ruling,
    json_t *path)
{
	if (verdict_on(hub, subject, "agent_read_file", json_build("{s:O}", "path", path)) !=
	    VERDICT_ALLOW)
		return false;
	json_t *narrowed = json_copy(subject->arguments);
	json_object_set(narrowed, "path", path);
	enum verdict verdict = verdict_on(hub, subject, subject->tool_name, narrowed);
	return verdict <= ruling->by_policy;
}

static void
add_visible(json_t *shown, const struct hub *hub, const struct gate_case *subject,
    const struct ruling *ruling, const json_t *matches)
{
	const char *judged = NULL;
	bool is_visible = false;

	for (size_t i = 0;
	     i < json_array_size(matches) && json_array_size(shown) <= SEARCH_MAX_MATCHES; i++) {
		json_t *match = json_array_get(matches, i);
		const char *path = json_get_text(match, "path");

		if (!text_equal(path, judged))
			is_visible = path != NULL &&
			    may_show(hub, subject, ruling, json_object_get(match, "path"));
		judged = path;
		if (is_visible)
			json_array_append(shown, match);
	}
}

bool
search_filter_take(struct search_filter *filter, const struct hub *hub, struct gate_case *subject,
    const struct ruling *ruling, const json_t *answer)
{
	const char *last = json_get_text(answer, "last");

	if (filter->result == NULL)
		filter->result = json_build("{s:b, s:[]}", "success", true, "matches");
	json_t *shown = json_object_get(filter->result, "matches");
	add_visible(shown, hub, subject, ruling, json_object_get(answer, "matches"));

	bool has_more = json_array_size(shown) > SEARCH_MAX_MATCHES;
	if (!has_more && last != NULL && ++filter->batches < MAX_BATCHES) {
		json_t *next = json_copy(subject->arguments);

		json_object_set_new(next, "after", json_text(last));
		json_decref(subject->arguments);
		subject->arguments = next;
		return false;
	}
	json_array_remove(shown, SEARCH_MAX_MATCHES);
	json_object_set_new(filter->result, "truncated", json_boolean(has_more || last != NULL));
	return true;
}
