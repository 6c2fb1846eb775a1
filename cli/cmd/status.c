#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/ui/print.h"
#include "lib/text.h"

static void
print_backend(const json_t *backend)
{
	if (backend == NULL)
		return;
	print_styled(stdout, STYLE_PLAIN, "backend    %s at %s → %s",
	    json_get_or_empty(backend, "name"), json_get_or_empty(backend, "path"),
	    json_get_or_empty(backend, "url"));
	if (json_get_text(backend, "failure") != NULL)
		print_styled(
		    stdout, STYLE_RED, "; failed: %s", json_get_or_empty(backend, "failure"));
	putchar('\n');
}

static void
print_policies(const json_t *policies)
{
	for (size_t i = 0; i < json_array_size(policies); i++) {
		const json_t *policy = json_array_get(policies, i);

		print_styled(stdout, STYLE_PLAIN, "policy     %s, %lld rule%s",
		    json_get_or_empty(policy, "name"), json_get_integer(policy, "rules", 0),
		    text_plural(json_get_integer(policy, "rules", 0)));
		if (json_get_bool(policy, "changed", false))
			print_styled(stdout, STYLE_AMBER,
			    "; changed on disk, and `signalbox policy reload` applies that");
		putchar('\n');
		print_backend(json_object_get(policy, "backend"));
		print_warnings("", json_object_get(policy, "warnings"));
	}
}

static const json_t *
sandbox_of(const json_t *workspace)
{
	return json_object_get(json_object_get(workspace, "status"), "sandbox");
}

static void
print_workspaces(const json_t *workspaces)
{
	json_t *rows = json_array(), *workspace;
	size_t index;

	json_array_foreach(workspaces, index, workspace)
		json_array_append_new(rows,
		    json_build("{s:s, s:s?, s:O*, s:o, s:s}", "workspace",
			json_get_or_empty(workspace, "name"), "sandbox",
			json_get_text(sandbox_of(workspace), "state"), "contained",
			json_object_get(workspace, "contained"), "heartbeat",
			json_sprintf("%.0f s ago",
			    json_get_number(workspace, "last_heartbeat_seconds_ago", 0)),
			"root",
			json_get_or_empty(
			    workspace, json_get_text(workspace, "root") != NULL ? "root" : "url")));
	if (json_array_size(rows) == 0)
		puts("No workspace is open. Open one with `signalbox up DIR`.");
	else
		print_table(rows,
		    (const char *[]){
			"workspace", "sandbox", "contained", "heartbeat", "root", NULL });
	json_decref(rows);
	json_array_foreach(workspaces, index, workspace) {
		if (json_get_text(workspace, "problem") != NULL)
			print_styled(
			    stdout, STYLE_RED, "%s\n", json_get_text(workspace, "problem"));
		if (json_get_text(workspace, "why_not_contained") != NULL)
			print_styled(stdout, STYLE_AMBER, "%s is not contained: %s\n",
			    json_get_or_empty(workspace, "name"),
			    json_get_text(workspace, "why_not_contained"));
		print_warnings(json_get_or_empty(workspace, "name"),
		    json_object_get(sandbox_of(workspace), "warnings"));
	}
}

static void
print_servers(const json_t *workspaces)
{
	json_t *rows = json_array(), *workspace, *server;
	size_t index, at;

	json_array_foreach(workspaces, index, workspace)
		json_array_foreach(
		    json_object_get(json_object_get(workspace, "status"), "servers"), at, server)
			json_array_append_new(rows,
			    json_build("{s:s, s:s, s:s, s:O*, s:s}", "workspace",
				json_get_or_empty(workspace, "name"), "server",
				json_get_or_empty(server, "name"), "state",
				json_get_or_empty(server, "state"), "tools",
				json_object_get(server, "tools"), "detail",
				json_get_or_empty(server,
				    json_get_text(server, "reason") != NULL ? "reason"
									    : "target")));
	if (json_array_size(rows) > 0) {
		putchar('\n');
		print_table(rows,
		    (const char *[]){ "workspace", "server", "state", "tools", "detail", NULL });
	}
	json_decref(rows);
}

static void
print_team_policies(const json_t *files)
{
	for (size_t i = 0; i < json_array_size(files); i++) {
		const json_t *file = json_array_get(files, i);
		const char *workspace = json_get_or_empty(file, "workspace");
		size_t count = json_array_size(json_object_get(file, "rules"));

		if (json_get_text(file, "error") != NULL)
			print_styled(stdout, STYLE_RED,
			    "team       %s: %s; until that is corrected, nothing runs or changes there\n",
			    workspace, json_get_text(file, "error"));
		else
			print_styled(stdout, STYLE_PLAIN, "team       %s: %s, %zu rule%s\n",
			    workspace, json_get_or_empty(file, "name"), count,
			    text_plural((long long)count));
	}
}

static void
print_status(const json_t *status)
{
	json_int_t pending = json_get_integer(status, "pending_approvals", 0);

	print_styled(stdout, STYLE_PLAIN, "hub        version %s on port %lld",
	    json_get_or_empty(status, "version"), json_get_integer(status, "port", 0));
	if (json_get_text(status, "remote") != NULL)
		print_styled(stdout, STYLE_PLAIN, ", and with a token at %s",
		    json_get_or_empty(status, "remote"));
	putchar('\n');
	if (json_get_text(status, "problem") != NULL)
		print_styled(
		    stdout, STYLE_RED, "problem    %s\n", json_get_text(status, "problem"));
	print_policies(json_object_get(status, "policies"));
	print_team_policies(json_object_get(status, "team_policies"));
	if (pending > 0)
		print_styled(stdout, STYLE_AMBER,
		    "approvals  %lld pending; see `signalbox approvals`\n", pending);
	putchar('\n');
	print_workspaces(json_object_get(status, "workspaces"));
	print_servers(json_object_get(status, "workspaces"));
}

static int
run(const struct invocation *invocation)
{
	struct client client;
	struct error err, ignored;

	client_open(&client, invocation);
	json_t *status = client_request(&client, &err, "GET", NULL, "/api/status");

	/* Only the operator is told of policies. */
	if (json_object_get(status, "policies") != NULL) {
		json_t *team = client_request(&client, &ignored, "GET", NULL, "/api/policy/team");

		if (json_array_size(json_object_get(team, "files")) > 0)
			json_object_set(status, "team_policies", json_object_get(team, "files"));
		json_decref(team);
	}
	client_close(&client);
	return client_print(invocation, print_status, status, &err);
}

const struct command command_status = { "status", "",
	"Show the hub, its policy and its workspaces.", 0, 0, run };
