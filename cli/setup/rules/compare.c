#include "cli/setup/rules/compare.h"

#include "lib/os/path.h"
#include "lib/text.h"
#include "policy/team.h"
#include "protocol/link.h"

#define SHELL_TOOL "agent_execute_command"

bool
compare_has_rule(const json_t *outline, const json_t *item)
{
	const json_t *rule = json_object_get(item, "rule"), *known;
	size_t index;

	json_array_foreach(outline, index, known)
		if (json_equal(json_object_get(known, "match"), json_object_get(rule, "match")) &&
		    json_equal(json_object_get(known, "action"), json_object_get(rule, "action")))
			return true;
	return false;
}

static bool
is_in_policy(const struct policy *policy, const json_t *item)
{
	json_t *outline = policy != NULL ? policy_outline(policy) : NULL;
	bool found = compare_has_rule(outline, item);

	json_decref(outline);
	return found;
}

static enum verdict
judge_sample(const struct policy *policy, const struct policy *team, const char *root,
    const char *client, json_t *sample)
{
	json_t *arguments = json_build("{s:O}", "command", sample);
	const struct policy_question question = { .tool_name = SHELL_TOOL,
		.tool = catalog_find(SHELL_TOOL),
		.arguments = arguments,
		.caller = CALLER_LOCAL,
		.client = client,
		.root = root,
		.home = path_home() };
	struct judgement judgement;

	policy_judge(policy, &question, &judgement);
	if (team != NULL)
		team_tighten(team, &question, &judgement);
	enum verdict verdict = judgement.verdict;

	judgement_clear(&judgement);
	json_decref(arguments);
	return verdict;
}

char *
compare_find_gap(
    const struct policy *policy, const struct policy *team, const char *root, const json_t *item)
{
	const json_t *rule = json_object_get(item, "rule");
	const char *client = json_get_text(json_object_get(rule, "match"), "client");
	enum verdict wanted =
	    text_equal(json_get_text(rule, "action"), "deny") ? VERDICT_DENY : VERDICT_CONFIRM;
	json_t *samples = json_object_get(item, "samples"), *sample;
	size_t index;

	if (json_array_size(samples) == 0 && !is_in_policy(policy, item) &&
	    !is_in_policy(team, item))
		return xstrdup("has no such rule");
	json_array_foreach(samples, index, sample) {
		enum verdict verdict = judge_sample(policy, team, root, client, sample);

		if (verdict < wanted)
			return xasprintf("%s `%s`",
			    verdict == VERDICT_ALLOW ? "allows" : "only asks before",
			    json_string_value(sample));
	}
	return NULL;
}

const char *
compare_policy_path(const struct invocation *invocation, const json_t *status)
{
	const json_t *in_force = json_array_get(json_object_get(status, "policies"), 0);
	const char *path = json_get_text(invocation->flags, "policy");

	if (path == NULL)
		path = in_force != NULL ? json_get_text(in_force, "path")
					: json_get_text(invocation->settings, "policy");
	return path != NULL ? path : invocation->user_policy_file;
}
