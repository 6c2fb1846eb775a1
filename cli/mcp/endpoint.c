#include "cli/mcp/endpoint.h"

#include "cli/up/for_client.h"
#include "lib/http/url.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/last_start.h"
#include "protocol/state_dir.h"

/* A client runs its entry without a shell, so nothing has expanded a ~ in it. */
static json_t *
bring_up(const struct invocation *invocation, struct error *err)
{
	const char *word = invocation->words[0];
	char *folder = text_starts_with(word, "~/") ? path_absolute(word, "/", path_home())
						    : xstrdup_or_null(word);
	json_t *running = for_client_start(invocation, folder, err);

	free(folder);
	return running;
}

static bool
agent_has_gone(const struct endpoint *endpoint)
{
	if (endpoint->agent == 0)
		return false;
	pid_t *agents = state_agents(endpoint->invocation->state_dir), *agent = agents;

	while (*agent != 0 && *agent != endpoint->agent)
		agent++;
	bool gone = *agent == 0;
	free(agents);
	return gone;
}

static bool
has_start_record(const struct endpoint *endpoint)
{
	struct error ignored;
	json_t *record = last_start_read(endpoint->invocation->state_dir, NULL, &ignored);
	bool has_one = json_object_size(record) > 0;

	json_decref(record);
	return has_one;
}

const char *
endpoint_find(struct endpoint *endpoint, bool hub_is_gone, struct error *err)
{
	if (endpoint->url != NULL && !hub_is_gone && !agent_has_gone(endpoint))
		return endpoint->url;
	if (endpoint->had_start_record && !has_start_record(endpoint)) {
		error_set(err, ERR_CONFLICT,
		    "nothing is started again, since the hub's settings were lost with its state folder; run `signalbox stop`, and then `signalbox up` with the flags that it should have");
		return NULL;
	}
	json_t *running = bring_up(endpoint->invocation, err);
	if (running == NULL)
		return NULL;
	const json_t *workspace = json_array_get(json_object_get(running, "workspaces"), 0);
	const char *name = json_get_text(workspace, "name");
	char *encoded = url_encode(name != NULL ? name : "");

	free(endpoint->url);
	endpoint->url =
	    xasprintf("%s/mcp%s%s", json_get_text(json_object_get(running, "hub"), "url"),
		workspace != NULL ? "?workspace=" : "", encoded);
	endpoint->agent = (pid_t)json_get_integer(workspace, "pid", 0);
	endpoint->had_start_record = has_start_record(endpoint);
	free(encoded);
	json_decref(running);
	return endpoint->url;
}
