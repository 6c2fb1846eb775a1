#include "agent/models/actions.h"

#include "agent/models/model_servers.h"
#include "agent/models/models.h"

static void
on_abandoned(void *query)
{
	models_cancel(query);
}

static void
on_listed(const json_t *list, void *job)
{
	job_succeed(job, json_deep_copy(list));
}

static void
on_changed(const struct error *err, void *job)
{
	if (err != NULL)
		job_fail(job, err);
	else
		job_succeed(job, json_build("{s:s}", "status", "ok"));
}

static void
list_models(struct agent *agent, struct job *job, const json_t *arguments)
{
	job_on_abandoned(job, on_abandoned,
	    models_list(agent, json_get_bool(arguments, "fresh", false), on_listed, job));
}

/* Fails the job if it returns NULL. */
static const char *
named_model(struct job *job, const json_t *arguments)
{
	const char *id = json_get_text(arguments, "model");

	if (id == NULL)
		job_failf(job, ERR_BAD_REQUEST, "\"model\" must be the id of a listed model");
	return id;
}

static void
load_model(struct agent *agent, struct job *job, const json_t *arguments)
{
	const json_t *given = json_object_get(arguments, "context_length");
	const char *id = named_model(job, arguments);

	if (id == NULL)
		return;
	if (given != NULL && !json_is_null(given) && json_integer_value(given) < MODELS_MIN_CONTEXT)
		job_failf(job, ERR_BAD_REQUEST,
		    "\"context_length\" must be a whole number, at least %d", MODELS_MIN_CONTEXT);
	else
		job_on_abandoned(job, on_abandoned,
		    models_load(agent, id, json_integer_value(given), on_changed, job));
}

static void
eject_model(struct agent *agent, struct job *job, const json_t *arguments)
{
	const char *id = named_model(job, arguments);

	if (id != NULL)
		job_on_abandoned(job, on_abandoned, models_eject(agent, id, on_changed, job));
}

static void
list_servers(struct agent *agent, struct job *job, const json_t *arguments UNUSED)
{
	struct error err;
	json_t *servers = model_servers_describe(models_servers(agent), &err);

	if (servers != NULL)
		job_succeed(job, servers);
	else
		job_fail(job, &err);
}

static void
set_server(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;

	on_changed(
	    model_servers_set(models_servers(agent), arguments, &err) == -1 ? &err : NULL, job);
}

static void
remove_server(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;
	int status =
	    model_servers_remove(models_servers(agent), json_get_text(arguments, "name"), &err);

	on_changed(status == -1 ? &err : NULL, job);
}

static const struct handler actions[] = {
	{ "models_list", list_models },
	{ "models_load", load_model },
	{ "models_eject", eject_model },
	{ "model_servers_list", list_servers },
	{ "model_servers_set", set_server },
	{ "model_servers_remove", remove_server },
	{ 0 },
};

const struct agent_part models_part = {
	.operator_actions = actions,
	.start = models_start,
	.stop = models_stop,
};
