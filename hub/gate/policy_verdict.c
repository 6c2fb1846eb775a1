/* The verdict of all the policies that govern a call. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "hub/gate/policy_set.h"
#include "hub/workspace/team_policy.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "policy/team.h"
#include "protocol/facts.h"
#include "protocol/tools/network.h"

/* A repository's regexes run on the loop. What a verdict takes beyond this is paid back in rest. */
#define TEAM_FREE_S 0.001
#define TEAM_REST_FACTOR 4
#define TEAM_MAX_OWED_S 2

static bool
has_same_scopes(const struct grant_scope *a, const struct grant_scope *b)
{
	for (; a != NULL && b != NULL; a = a->next, b = b->next)
		if (a->kind != b->kind || !text_equal(a->key, b->key))
			return false;
	return a == b;
}

/* A part that both ask about is asked once, and can be widened only if both agree. */
static void
add_question(struct judgement *into, struct judged_part *part_take)
{
	for (size_t i = 0; i < into->part_count; i++) {
		struct judged_part *known = &into->parts[i];
		if (known->verdict == VERDICT_CONFIRM &&
		    text_equal(known->grant_key, part_take->grant_key) &&
		    (known->words == NULL || part_take->words != NULL) &&
		    (known->scopes == NULL || has_same_scopes(known->scopes, part_take->scopes)))
			return;
	}
	into->parts = xreallocarray(into->parts, into->part_count + 1, sizeof(*into->parts));
	into->parts[into->part_count++] = *part_take;
	*part_take = (struct judged_part){ 0 };
}

/* A verdict for the wider level holds for the contained one, but not the other way round. */
static void
keep_stricter(struct judgement *into, struct judgement *other)
{
	if (other->verdict > into->verdict) {
		struct judgement lenient = *into;
		*into = *other;
		*other = lenient;
	}
	into->contained |= other->contained;
	json_object_update_recursive(into->facts, other->facts);
	for (size_t i = 0; into->verdict == VERDICT_CONFIRM && i < other->part_count; i++)
		if (other->parts[i].verdict == VERDICT_CONFIRM)
			add_question(into, &other->parts[i]);
	judgement_clear(other);
}

static bool
connects_to_hub(const struct hub *hub, const struct call_input *input)
{
	const char *host = json_get_text(input->arguments, "host");
	struct error ignored;
	struct url url;

	if (input->proxied || !text_equal(input->tool_name, NETWORK_CONNECT_TOOL) || host == NULL ||
	    url_parse_endpoint(host, &url, &ignored) == -1)
		return false;
	if (text_ends_with(url.host, "."))
		url.host[strlen(url.host) - 1] = '\0';
	return hub_is_own_address(hub, &url);
}

static void
deny_for_team(struct judgement *judgement, char *reason_take)
{
	json_t *facts = json_incref(judgement->facts);

	judgement_clear(judgement);
	*judgement =
	    (struct judgement){ VERDICT_DENY, reason_take, .facts = facts, .by_team = true };
}

/* A skill may be only a page, which the agent checks before it acts. */
static bool
may_change_something(const struct call_input *input, const struct judgement *judgement)
{
	return input->tool == NULL ||
	    ((input->tool->traits & TOOL_CHANGES) && !call_input_only_stops(input) &&
		!json_is_null(json_object_get(judgement->facts, FACT_COMMAND)));
}

static void
apply_team_files(
    const struct team_policy *team, const struct call_input *input, struct judgement *out)
{
	struct policy_question question = call_input_question(input);

	team_guard(&question, out);
	for (size_t i = 0; i < team->count && out->verdict != VERDICT_DENY; i++) {
		const struct team_file *file = &team->files[i];

		question.top = text_equal(file->top, input->root) ? NULL : file->top;
		if (file->policy != NULL)
			team_tighten(file->policy, &question, out);
		else if (may_change_something(input, out))
			deny_for_team(out,
			    xasprintf(
				"the team's policy is wrong: %s. Nothing runs or changes here until the user has corrected or removed that file",
				file->error));
	}
}

static double
processor_time_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void
apply_team_policy(const struct hub *hub, const struct call_input *input, struct judgement *out)
{
	const struct workspace *workspace = registry_find(hub->registry, input->workspace);

	if (workspace == NULL || !workspace->is_our_agent)
		return;
	json_object_set_new(out->facts, FACT_TEAM_POLICY, team_policy_fact(workspace));

	struct team_policy *team = workspace->team;
	if (team == NULL)
		return;
	double now_s = clock_steady_s(), started_s = processor_time_s();
	if (team->owed_until_s > now_s + TEAM_MAX_OWED_S && !call_input_only_stops(input)) {
		deny_for_team(out,
		    xasprintf(
			"the regexes of %s have taken too long; try again in a few seconds, or have them simplified",
			TEAM_POLICY_FILE));
		return;
	}
	apply_team_files(team, input, out);
	team->owed_until_s = fmax(team->owed_until_s, now_s) +
	    TEAM_REST_FACTOR * fmax(processor_time_s() - started_s - TEAM_FREE_S, 0);
}

void
policies_judge(const struct hub *hub, const struct call_input *input, struct judgement *out)
{
	const struct policy_question question = call_input_question(input);
	const struct policy_file *via = policies_of_backend(hub, input->who.via);
	struct judgement second = { 0 };

	if (via == NULL && input->who.via[0] != '\0') {
		*out = (struct judgement){ VERDICT_DENY, xstrdup("the backend is no longer served"),
			.facts = json_object() };
		return;
	}
	if (connects_to_hub(hub, input)) {
		*out = (struct judgement){ VERDICT_DENY,
			xstrdup(input->runner == RUNNER_CLIENT
				? "a client's fetch never reaches the hub"
				: "a contained command never reaches the hub"),
			.facts = json_object() };
		return;
	}
	policy_judge((via != NULL ? via : policies_main(hub))->policy, &question, out);
	if (via != NULL && via != policies_main(hub) && !input->proxied) {
		policy_judge(policies_main(hub)->policy, &question, &second);
		keep_stricter(out, &second);
	}
	if (out->verdict != VERDICT_DENY && !input->proxied)
		apply_team_policy(hub, input, out);
}
