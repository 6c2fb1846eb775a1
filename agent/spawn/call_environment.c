#include "agent/spawn/call_environment.h"

#include "agent/spawn/envrc.h"
#include "agent/spawn/search_path.h"
#include "agent/spawn/spawn.h"
#include "agent/spawn/variables.h"

struct parked {
	struct environment_waiter waiter;
	struct agent *agent;
	struct job *job;
	const json_t *arguments;
	void (*again)(struct agent *agent, struct job *job, const json_t *arguments);
};

bool
call_is_contained(const json_t *call)
{
	return json_get_bool(call, "contained", false);
}

bool
call_is_unasked(const json_t *call)
{
	return json_get_bool(call, "unasked", false);
}

enum command_level
call_wider_level(const json_t *call)
{
	return call_is_unasked(call) ? LEVEL_WIDER_UNASKED : LEVEL_WIDER;
}

static void
on_ready(void *arg)
{
	struct parked parked = *(struct parked *)arg;

	free(arg);
	job_on_abandoned(parked.job, NULL, NULL);
	if (job_may_act(parked.job))
		parked.again(parked.agent, parked.job, parked.arguments);
}

static void
on_abandoned(void *arg)
{
	struct parked *parked = arg;

	LIST_REMOVE(&parked->waiter, link);
	free(parked);
}

bool
call_environment_is_ready(struct agent *agent, struct job *job, const char *cwd,
    const json_t *arguments,
    void (*again)(struct agent *agent, struct job *job, const json_t *arguments))
{
	const json_t *call = job_message(job);
	struct parked *parked = xmalloc(sizeof(*parked));

	*parked =
	    (struct parked){ { .ready = on_ready, .arg = parked }, agent, job, arguments, again };
	if (!login_shell_is_read(agent)) {
		login_shell_await(agent, &parked->waiter);
	} else if (!call_is_contained(call) ||
	    envrc_is_current(login_shell_envrcs(agent), cwd, call, &parked->waiter)) {
		free(parked);
		return true;
	}
	job_on_abandoned(job, on_abandoned, parked);
	return false;
}

json_t *
call_contained_variables(struct agent *agent, const struct contained *contained, const char *cwd)
{
	json_t *variables = xcheck(json_copy((json_t *)login_shell_harmless_variables(agent)));

	contained_add_variables(contained, variables);
	envrc_apply(login_shell_envrcs(agent), cwd, variables);
	return variables;
}

json_t *
call_contained_variables_from(
    struct agent *agent, const struct contained *contained, const char *cwd, const json_t *given)
{
	json_t *variables = variables_harmless(given);

	contained_add_variables(contained, variables);
	envrc_apply(login_shell_envrcs(agent), cwd, variables);
	if (!json_equal(json_object_get(variables, "PATH"), json_object_get(given, "PATH"))) {
		char *path = search_path_rebase(json_get_or_empty(variables, "PATH"),
		    login_shell_path(agent), json_get_or_empty(given, "PATH"));

		json_object_set_new(variables, "PATH", json_string_nocheck(path));
		free(path);
	}
	return variables;
}

json_t *
call_wider_variables(const struct agent *agent)
{
	return json_build("{s:o}", "PATH", json_string_nocheck(login_shell_path(agent)));
}

void
call_narrow_variables(const struct agent *agent, json_t *variables)
{
	struct helper_search search = spawn_helper_search(agent);

	search.variables = variables;
	json_object_update_new(variables, helper_narrow(&search));
}

char *
call_take_note(struct agent *agent, struct contained *contained, const char *cwd, bool failed)
{
	char *refused = contained_take_note(contained, failed);
	char *amiss = envrc_note(login_shell_envrcs(agent), cwd, failed);

	if (refused == NULL || amiss == NULL)
		return refused != NULL ? refused : amiss;
	char *both = xasprintf("%s. Also, %s", refused, amiss);
	free(refused);
	free(amiss);
	return both;
}
