#include "cli/up/running.h"

#include "cli/args/options.h"
#include "lib/log.h"
#include "lib/text.h"
#include "protocol/last_start.h"
#include "protocol/link.h"
#include "protocol/state_dir.h"

/* A flag that was given at the start beats the file, but nobody may count on a lifted sandbox. */
static bool
should_follow_usual_file(const json_t *record, const struct option_spec *option)
{
	const json_t *flags = json_object_get(record, "flags");

	return flags != NULL &&
	    (text_equal(option->key, "sandbox") ||
		(json_object_get(flags, option->key) == NULL &&
		    json_object_get(flags, "config") == NULL));
}

/*
 * By a flag or, unless it is the default, in a file: one that --config names, or the usual one,
 * which may have been edited since the start that `record` tells of.
 */
static const json_t *
asked_for(
    const struct invocation *invocation, const json_t *record, const struct option_spec *option)
{
	const json_t *value = json_object_get(invocation->settings, option->key);

	if (json_object_get(invocation->flags, option->key) != NULL)
		return value;
	/* An agent reads its servers again by itself. */
	if (json_get_bool(invocation->flags, "for_client", false) ||
	    (json_object_get(invocation->flags, "config") == NULL &&
		(option->kind == OPTION_TREE || !should_follow_usual_file(record, option))))
		return NULL;
	json_t *defaults = json_object();
	struct error ignored;

	if (option->default_value != NULL)
		option_store(option, option->default_value, "/", defaults, &ignored);
	bool is_default =
	    json_is_false(value) || json_equal(value, json_object_get(defaults, option->key));

	json_decref(defaults);
	return is_default ? NULL : value;
}

/* A new object, which is empty if there is no record. */
static json_t *
settings_in_force(const json_t *record)
{
	json_t *settings = json_object();

	json_object_update(settings, json_object_get(record, "settings"));
	return settings;
}

/* A hub that is already running keeps its settings, and nobody should believe otherwise. */
int
running_hub_check(const struct client *client, const json_t *status, struct error *err)
{
	const struct invocation *invocation = client->invocation;
	json_t *record =
	    client_is_operator(client) ? last_start_read(invocation->state_dir, NULL, err) : NULL;
	json_t *in_force = settings_in_force(record);
	bool refused = false;

	json_object_set(in_force, "policy",
	    json_object_get(json_array_get(json_object_get(status, "policies"), 0), "path"));
	json_object_set(in_force, "require_token", json_object_get(status, "require_token"));
	for (const struct option_spec *option = options; option->key != NULL && !refused;
	     option++) {
		const json_t *value = asked_for(invocation, record, option);

		if (value == NULL || !option_applies(option, "hub") ||
		    option_applies(option, "agent") || text_equal(option->key, "port") ||
		    json_equal(value, json_object_get(in_force, option->key)))
			continue;
		char *flag = option_flag(option);
		error_set(err, ERR_CONFLICT,
		    "a hub already runs at %s, so %s does not apply; end it first with `signalbox stop`",
		    client->hub_url, flag);
		free(flag);
		refused = text_equal(option->key, "policy") ||
		    (text_equal(option->key, "require_token") && json_is_true(value));
		if (!refused)
			log_line("%s", err->message);
	}
	json_decref(in_force);
	json_decref(record);
	return refused ? -1 : 0;
}

int
running_agent_check(const struct invocation *invocation, const json_t *workspace, struct error *err)
{
	const char *root = json_get_text(workspace, "root");
	int status = 0;

	/* A client works with whatever the person has started. */
	if (json_get_bool(invocation->flags, "for_client", false))
		return 0;
	json_t *record = last_start_read(invocation->state_dir, root, err);
	json_t *in_force = settings_in_force(record);

	json_object_set(in_force, "name", json_object_get(workspace, "name"));
	for (const struct option_spec *option = options; option->key != NULL && status == 0;
	     option++) {
		const json_t *value = asked_for(invocation, record, option);

		if (value == NULL || !option_applies(option, "agent") ||
		    option_applies(option, "hub") ||
		    json_equal(value, json_object_get(in_force, option->key)))
			continue;
		char *flag = option_flag(option);
		status = error_set(err, ERR_CONFLICT,
		    "%s is already served as \"%s\" with other settings, so %s would not apply; end its agent first with `signalbox stop`, or leave that out",
		    root, json_get_or_empty(workspace, "name"), flag);
		free(flag);
	}
	json_decref(in_force);
	json_decref(record);
	return status;
}

/* The registry also holds workspaces whose agents have died, so this looks for a live process. */
json_t *
running_workspace_find(const char *state_dir, const json_t *status, const char *root)
{
	pid_t *agents = state_agents(state_dir);
	json_t *workspace, *found = NULL;
	size_t index;
	int port;
	/* Any local process can register a root and a pid; at our hub, our agents use a token. */
	bool hub_is_ours =
	    state_hub(state_dir, &port) != 0 && port == json_get_integer(status, "port", 0);

	json_array_foreach(json_object_get(status, "workspaces"), index, workspace)
		for (const pid_t *agent = agents; *agent != 0; agent++)
			if (text_equal(json_get_text(workspace, "root"), root) &&
			    !(hub_is_ours &&
				text_equal(
				    json_get_text(workspace, "registered_by"), CALLER_LOCAL)) &&
			    json_get_integer(json_object_get(workspace, "status"), "pid", 0) ==
				*agent)
				found = workspace;
	free(agents);
	if (json_get_text(found, "problem") != NULL)
		log_line("%s", json_get_text(found, "problem"));
	return found;
}
