#include "cli/setup/list.h"

#include <unistd.h>

#include "cli/setup/bind.h"
#include "cli/setup/file.h"
#include "cli/setup/hooks/clients.h"
#include "cli/setup/hooks/status.h"
#include "cli/setup/switches.h"
#include "cli/ui/ask.h"
#include "cli/ui/print.h"
#include "lib/text.h"

/* What setup can repair in hooks that are there, or NULL. */
static const char *
problem_of(const struct hooks_status *status)
{
	if (status->unreadable != NULL || !status->is_installed)
		return status->unreadable;
	if (status->program[0] == '/' && access(status->program, X_OK) == -1)
		return "the hooks run a program that is not there";
	if (status->is_untrusted)
		return "Codex does not trust the hooks";
	return status->is_incomplete ? "a part of the hooks is missing or changed" : NULL;
}

/* What only the person can repair, as a new string; or NULL. */
static char *
find_obstacle(const struct setup_client *client, const struct hooks_status *status)
{
	if (status->ignored_because != NULL)
		return xasprintf(
		    "it ignores %s, because %s", status->file, status->ignored_because);

	json_t *switches = switches_find(client, NULL), *found;
	char *obstacle = NULL;
	size_t index;

	json_array_foreach(switches, index, found)
		if (obstacle == NULL && json_get_bool(found, "is_certain", false))
			obstacle = xstrdup(json_get_or_empty(found, "detail"));
	json_decref(switches);
	return obstacle;
}

/* {client, title, hooks, mcp, problem?, command?}, where the command connects or repairs it. */
static json_t *
describe(const struct setup_client *client)
{
	bool has_hooks = hooks_client_find(client->name) != NULL;
	char *path = setup_client_file(client);
	struct hooks_status status = { 0 };
	struct error err;
	json_t *entry;

	if (has_hooks)
		hooks_status_read(client->name, &status);
	const char *problem = problem_of(&status);
	bool needs_setup = has_hooks && (!status.is_installed || problem != NULL);
	char *obstacle = status.is_installed ? find_obstacle(client, &status) : NULL;

	if (problem == NULL)
		problem = obstacle;
	if (setup_file_read(client, path, &entry, &err) == -1 && problem == NULL)
		problem = err.message;
	json_t *row = json_build("{s:s, s:s, s:b, s:b, s:o*}", "client", client->name, "title",
	    client->title, "hooks", status.is_installed, "mcp", entry != NULL, "problem",
	    problem != NULL ? json_text(problem) : NULL);

	if (has_hooks ? needs_setup : entry == NULL)
		json_object_set_new(row, "command",
		    json_sprintf(
			"signalbox setup %s%s", client->name, has_hooks ? " --hooks" : ""));
	json_decref(entry);
	hooks_status_clear(&status);
	free(obstacle);
	free(path);
	return row;
}

static void
print_row(const json_t *row)
{
	static const char *const ways[] = { "not connected", "MCP", "hooks", "hooks and MCP" };
	const char *problem = json_get_text(row, "problem");

	print_styled(stdout, problem != NULL ? STYLE_AMBER : STYLE_PLAIN, "%-10s%-13s%s%s%s\n",
	    json_get_or_empty(row, "client"), json_get_or_empty(row, "title"),
	    ways[2 * json_get_bool(row, "hooks", false) + json_get_bool(row, "mcp", false)],
	    problem != NULL ? "; " : "", problem != NULL ? problem : "");
}

static bool
is_unbound(const json_t *row)
{
	return text_ends_with(json_get_text(row, "command"), "--hooks");
}

static int
offer(const struct invocation *invocation, const json_t *rows)
{
	struct buf titles = { 0 };
	const char *heading = "\nTo connect them:\n";
	int status = EXIT_SUCCESS;
	json_t *row;
	size_t index;

	json_array_foreach(rows, index, row)
		if (is_unbound(row))
			buf_printf(&titles, "%s%s", titles.length > 0 ? ", " : "",
			    json_get_or_empty(row, "title"));
	bool binds =
	    titles.length > 0 && ask_yes_or_no("Gate the shell and file tools of %s?", titles.data);
	buf_free(&titles);
	json_array_foreach(rows, index, row) {
		if (!binds || !is_unbound(row))
			continue;
		putchar('\n');
		if (setup_bind(invocation, setup_client_find(json_get_or_empty(row, "client"))) !=
		    0)
			status = EXIT_FAILURE;
	}
	json_array_foreach(rows, index, row) {
		if (json_get_text(row, "command") == NULL || (binds && is_unbound(row)))
			continue;
		printf("%s  %s\n", heading, json_get_text(row, "command"));
		heading = "";
	}
	return status;
}

int
setup_list(const struct invocation *invocation)
{
	json_t *rows = json_build("[]"), *result = json_build("{s:o}", "clients", rows), *row;
	int status = EXIT_SUCCESS;
	size_t index;

	for (const struct setup_client *client = setup_clients; client->name != NULL; client++) {
		row = describe(client);
		if (setup_client_is_present(client) || json_get_bool(row, "hooks", false))
			json_array_append(rows, row);
		json_decref(row);
	}
	if (invocation->json) {
		print_json(result);
	} else if (json_array_size(rows) == 0) {
		puts(
		    "No client that signalbox knows is installed; `signalbox setup --help` names them.");
	} else {
		json_array_foreach(rows, index, row)
			print_row(row);
		status = offer(invocation, rows);
	}
	json_decref(result);
	return status;
}
