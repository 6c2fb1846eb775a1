#include "agent/fact_check.h"

#include "agent/team_policy.h"
#include "protocol/caller_id.h"
#include "protocol/facts.h"
#include "protocol/link.h"

static bool
contained_may_read(void *arg, const char *path)
{
	const struct fact_check *check = arg;

	return containment_may_read(check->agent->containment, check->message, path);
}

static bool
contained_is_guarded(void *arg, const char *path)
{
	return containment_guards(((const struct fact_check *)arg)->agent->containment, path);
}

static bool
contained_is_scratch(void *arg, const char *path)
{
	return containment_is_scratch(((const struct fact_check *)arg)->agent->containment, path);
}

/* Adds its real digest to `real`. Returns the files if the hub needs them, and else NULL. */
static json_t *
observe_team_policy(const struct fact_check *check, const json_t *assumed, json_t *real)
{
	const json_t *known = json_object_get(assumed, FACT_TEAM_POLICY);

	if (known == NULL)
		return NULL;
	json_t *team = team_policy_read(check->agent->root);

	json_object_set_new(real, FACT_TEAM_POLICY, json_text(json_get_text(team, "digest")));
	if (!json_equal(known, json_object_get(real, FACT_TEAM_POLICY)))
		return team;
	json_decref(team);
	return NULL;
}

void
fact_check_begin(struct fact_check *check, const struct agent *agent, const json_t *message)
{
	*check = (struct fact_check){ agent, message,
		{ .wanted = json_object_get(message, "facts"),
		    .may_read = contained_may_read,
		    .is_guarded = contained_is_guarded,
		    .is_scratch = contained_is_scratch,
		    .arg = check,
		    .has_no_sandbox = !sandbox_is_on(agent->sandbox),
		    .cannot_contain = containment_problem(agent->containment) != NULL } };
}

json_t *
fact_check_finish(struct fact_check *check)
{
	const json_t *assumed = json_object_get(check->message, "facts");
	const char *owner = check->tool.owner;
	json_t *real = facts_observe(check->agent->root, &check->tool, assumed);
	json_t *team = observe_team_policy(check, assumed, real);

	if (owner != NULL && !caller_id_may_use(json_get_or_empty(check->message, "caller"), owner))
		json_object_set_new(real, FACT_OWNER, caller_id_to_name(owner));
	tool_facts_clear(&check->tool);
	if (json_object_size(real) > 0 && !json_equal(real, assumed))
		return json_build("{s:o, s:o*}", "facts", real, LINK_TEAM_POLICY, team);
	json_decref(real);
	return NULL;
}
