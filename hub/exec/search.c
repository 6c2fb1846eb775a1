/*
 * The hub's half of agent_search (protocol/tools/files.h): a caller learns nothing of a file that
 * it could not read without asking, not even that the file used up some of the reply. So the hub
 * drops such matches, and asks for further batches in their place.
 */
#include <string.h>

#include "hub/exec/agent.h"
#include "hub/exec/executors.h"
#include "lib/text.h"
#include "protocol/tools/files.h"

#define MAX_BATCHES 25

struct search {
	json_t *matches; /* those that the caller may see */
	json_t *note;    /* the agent's, on masked secrets */
	int batches;
};

static void on_batch(const struct call_reply *batch, void *arg);

static const struct call_listener for_batches = { on_batch };

/* The agent reports real paths, so the assumption that they hold no links is right. */
static enum verdict
verdict_on(const struct execution *execution, const char *tool_name, json_t *arguments_take)
{
	const struct gate_callbacks *gate = execution->hub->gate;
	struct call_input other = *execution->input;
	struct judgement judgement;

	other.tool_name = (char *)tool_name;
	other.tool = catalog_find(tool_name);
	other.arguments = arguments_take;
	other.facts = NULL;
	gate->judge(execution->hub, &other, &judgement);
	enum verdict verdict = gate->grants_cover_reading(execution->hub, &other, &judgement)
	    ? VERDICT_ALLOW
	    : judgement.verdict;
	judgement_clear(&judgement);
	json_decref(arguments_take);
	return verdict;
}

/* A rule that keeps searches away from a file also holds when they start above it. */
static bool
may_show(const struct execution *execution, json_t *path)
{
	if (verdict_on(execution, "agent_read_file", json_build("{s:O}", "path", path)) !=
	    VERDICT_ALLOW)
		return false;
	json_t *narrowed = json_copy(execution->input->arguments);
	json_object_set(narrowed, "path", path);
	return verdict_on(execution, execution->input->tool_name, narrowed) <=
	    *execution->by_policy;
}

static void
add_visible(json_t *shown, const struct execution *execution, const json_t *matches)
{
	const char *judged = NULL;
	bool is_visible = false;

	for (size_t i = 0;
	     i < json_array_size(matches) && json_array_size(shown) <= SEARCH_MAX_MATCHES; i++) {
		json_t *match = json_array_get(matches, i);
		const char *path = json_get_text(match, "path");

		if (!text_equal(path, judged))
			is_visible =
			    path != NULL && may_show(execution, json_object_get(match, "path"));
		judged = path;
		if (is_visible)
			json_array_append(shown, match);
	}
}

/* The note must not tell of a match that was dropped. */
static bool
shows_mask(const json_t *matches)
{
	for (size_t i = 0; i < json_array_size(matches); i++)
		if (strstr(json_get_or_empty(json_array_get(matches, i), "text"), "[masked:") !=
		    NULL)
			return true;
	return false;
}

static bool
search_free(void *state, bool keep_asking UNUSED)
{
	struct search *search = state;

	json_decref(search->matches);
	json_decref(search->note);
	free(search);
	return false;
}

static void
finish(struct execution *execution, const struct call_reply *reply)
{
	search_free(execution->state, false);
	execution->listener->done(reply, execution);
}

static void
ask_for_more(struct execution *execution, const char *after)
{
	json_t *arguments = json_copy(execution->input->arguments);
	struct error err;

	json_object_set_new(arguments, "after", json_text(after));
	if (agent_run_with(execution, arguments, &for_batches, &err) == -1)
		finish(execution, &(struct call_reply){ OUTCOME_DONE, &err });
	json_decref(arguments);
}

static void
note_credentials(json_t *result)
{
	const char *earlier = json_get_text(result, "note");

	json_object_set_new(result, "note",
	    xcheck(json_sprintf(
		"%s%sthe person's credentials, such as ~/.ssh, were not searched; a search that gives one as its path asks them",
		earlier != NULL ? earlier : "", earlier != NULL ? ". Also, " : "")));
}

static void
on_batch(const struct call_reply *batch, void *arg)
{
	struct execution *execution = arg;
	struct search *search = execution->state;
	const char *last = json_get_text(batch->result, "last");

	if (batch->error != NULL) {
		finish(execution, batch);
		return;
	}
	add_visible(search->matches, execution, json_object_get(batch->result, "matches"));
	if (search->note == NULL)
		search->note = json_incref(json_object_get(batch->result, "note"));

	bool has_more = json_array_size(search->matches) > SEARCH_MAX_MATCHES;
	if (!has_more && last != NULL && ++search->batches < MAX_BATCHES) {
		ask_for_more(execution, last);
		return;
	}
	json_array_remove(search->matches, SEARCH_MAX_MATCHES);
	json_t *result = json_build("{s:b, s:O, s:b}", "success", true, "matches", search->matches,
	    "truncated", has_more || last != NULL);
	if (search->note != NULL && shows_mask(search->matches))
		json_object_set(result, "note", search->note);
	if (json_get_bool(batch->result, "skips_credentials", false))
		note_credentials(result);
	finish(execution, &(struct call_reply){ OUTCOME_DONE, .result = result });
	json_decref(result);
}

static int
run(struct execution *execution, struct error *err)
{
	if (agent_run_with(execution, execution->input->arguments, &for_batches, err) == -1)
		return -1;
	struct search *search = xmalloc(sizeof(*search));

	*search = (struct search){ .matches = json_array() };
	execution->state = search;
	return 0;
}

const struct executor search_executor = { agent_inspect, run, search_free };
