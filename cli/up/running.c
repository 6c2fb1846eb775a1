#include "cli/up/running.h"

#include "cli/args/options.h"
#include "lib/log.h"
#include "lib/text.h"
#include "protocol/link.h"
#include "protocol/state_dir.h"

/* A hub that is already running keeps its settings, and nobody should believe otherwise. */
int
running_hub_check(const struct client *client, const json_t *status, struct error *err)
{
	const char *running_policy =
	    json_get_text(json_array_get(json_object_get(status, "policies"), 0), "path");

	for (const struct option_spec *option = options; option->key != NULL; option++) {
		const json_t *value = json_object_get(client->invocation->flags, option->key);
		bool is_policy = text_equal(option->key, "policy");

		if (value == NULL || !option_applies(option, "hub") ||
		    option_applies(option, "agent") || text_equal(option->key, "port") ||
		    (is_policy && text_equal(json_string_value(value), running_policy)))
			continue;
		char *flag = option_flag(option);
		error_set(err, ERR_CONFLICT,
		    "a hub already runs at %s, so %s does not apply; end it first with `signalbox stop`",
		    client->hub_url, flag);
		free(flag);
		if (is_policy ||
		    (text_equal(option->key, "require_token") &&
			!json_get_bool(status, option->key, false)))
			return -1;
		log_line("%s", err->message);
	}
	return 0;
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
