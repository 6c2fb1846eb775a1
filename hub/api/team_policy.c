/* The workspaces' team policies, as their agents find them now. */
#include "hub/workspace/team_policy.h"
#include "hub/api/routes.h"
#include "hub/workspace/agent_request.h"
#include "lib/text.h"
#include "protocol/facts.h"

/* Of an agent that is slower, what it last sent is shown. */
#define INSPECT_TIMEOUT_S 0.5

struct listing {
	struct hub *hub;
	struct http_request *http;
	json_t *names;
	struct inspection {
		struct listing *listing;
		struct agent_request *request;
	} * inspections; /* one for each name */
	size_t waiting;
};

static void
listing_free(void *arg)
{
	struct listing *listing = arg;

	for (size_t i = 0; i < json_array_size(listing->names); i++)
		agent_request_cancel(listing->inspections[i].request);
	json_decref(listing->names);
	free(listing->inspections);
	free(listing);
}

static const struct workspace *
workspace_at(const struct listing *listing, size_t index)
{
	return registry_find(
	    listing->hub->registry, json_string_value(json_array_get(listing->names, index)));
}

static void
answer(struct listing *listing)
{
	json_t *files = json_array();

	for (size_t i = 0; i < json_array_size(listing->names); i++)
		if (workspace_at(listing, i) != NULL)
			team_policy_describe(workspace_at(listing, i), files);
	http_reply_json(listing->http, 200, json_build("{s:o}", "files", files));
	listing_free(listing);
}

/* A correction has brought the workspace up to date by now. */
static void
on_inspected(const struct call_reply *reply UNUSED, void *arg)
{
	struct inspection *inspection = arg;

	inspection->request = NULL;
	if (--inspection->listing->waiting == 0)
		answer(inspection->listing);
}

static int
list_team_policies(const struct exchange *exchange, struct error *err)
{
	static const struct call_listener listener = { on_inspected };
	struct hub *hub = exchange->hub;
	const char *name = http_query(exchange->http, "workspace");

	if (name != NULL && registry_reach(hub->registry, &exchange->who, name, err) == NULL)
		return -1;
	struct listing *listing = xmalloc(sizeof(*listing));
	json_t *names = name != NULL ? json_build("[s]", name)
				     : registry_list(hub->registry, &exchange->who, NULL);

	*listing = (struct listing){ hub, exchange->http, names,
		xcalloc(json_array_size(names) + 1, sizeof(*listing->inspections)) };
	for (size_t i = 0; i < json_array_size(names); i++) {
		const struct workspace *workspace = workspace_at(listing, i);
		struct inspection *inspection = &listing->inspections[i];

		if (workspace->link_version != LINK_VERSION)
			continue;
		inspection->listing = listing;
		inspection->request = agent_request_start(hub, workspace, LINK_INSPECT,
		    json_build("{s:{s:o}}", "facts", FACT_TEAM_POLICY, team_policy_fact(workspace)),
		    INSPECT_TIMEOUT_S, &listener, inspection);
		listing->waiting++;
	}
	if (listing->waiting == 0)
		answer(listing);
	else
		http_on_hangup(exchange->http, listing_free, listing);
	return 0;
}

const struct route team_policy_routes[] = {
	{ "GET", "/api/policy/team", ROLE_OPERATOR, 0, list_team_policies,
	    "List the rules of each workspace's team policy, or what is wrong with it." },
	{ 0 },
};
