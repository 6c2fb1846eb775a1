/* The list of workspaces, and the hub's health and status. */
#include "config.h"
#include "hub/api/routes.h"
#include "hub/core/store.h"
#include "hub/gate/approvals.h"
#include "hub/proxy/backends.h"
#include "hub/workspace/registry.h"

static int
list_workspaces(const struct exchange *exchange, struct error *err UNUSED)
{
	return exchange_reply_list(exchange, "workspaces",
	    registry_list(exchange->hub->registry, &exchange->who, workspace_to_json));
}

static int
report_health(const struct exchange *exchange, struct error *err UNUSED)
{
	json_t *names = registry_list(exchange->hub->registry, &exchange->who, NULL);

	return exchange_reply(exchange,
	    json_build("{s:s, s:I, s:o}", "status", "ok", "extensions_count",
		(json_int_t)json_array_size(names), "workspaces", names));
}

static int
report_status(const struct exchange *exchange, struct error *err UNUSED)
{
	struct hub *hub = exchange->hub;
	json_t *status = json_build("{s:s, s:i, s:o}", "version", PACKAGE_VERSION, "port",
	    hub->port, "workspaces",
	    registry_list(exchange->hub->registry, &exchange->who, workspace_to_json));
	struct error problem;

	if (store_check(hub->db, hub->options->state_dir, &problem) == -1)
		json_object_set_new(status, "problem", json_text(problem.message));
	if (exchange->who.role == ROLE_OPERATOR)
		json_object_update_new(status,
		    json_build("{s:b, s:o, s:o, s:I}", "require_token", hub->options->require_token,
			"remote", json_text(hub->options->remote), "policies",
			backends_describe_policies(hub), "pending_approvals",
			(json_int_t)approvals_count(hub)));
	return exchange_reply(exchange, status);
}

/* The first editor extensions knew these routes only without /api. */
const struct route workspace_routes[] = {
	{ "GET", "/api/workspaces", ROLE_CALLER, 0, list_workspaces, "List the workspaces." },
	{ "GET", "/api/health", ROLE_CALLER, 0, report_health, "Check that the hub answers." },
	{ "GET", "/api/status", ROLE_CALLER, 0, report_status,
	    "Describe the hub and its workspaces." },
	{ "GET", "/workspaces", ROLE_CALLER, 0, list_workspaces },
	{ "GET", "/health", ROLE_CALLER, 0, report_health },
	{ 0 },
};
