#include "cli/up/banner.h"

#include <string.h>

#include "cli/setup/file.h"
#include "cli/setup/hooks/clients.h"
#include "cli/setup/hooks/status.h"
#include "cli/ui/print.h"
#include "lib/http/url.h"
#include "lib/os/file.h"
#include "lib/text.h"
#include "protocol/tools/catalog.h"

#define SEEN_CLIENTS_FILE "clients-seen"

static void
print_heading(const char *text)
{
	putchar('\n');
	print_styled(stdout, STYLE_BOLD, "%s\n", text);
}

static bool
is_allowed(struct client *client, const char *workspace, const char *tool, const char *arguments)
{
	struct error ignored;
	json_t *reply = client_request(client, &ignored, "POST",
	    json_build("{s:s, s:s, s:o, s:s*}", "workspace", workspace, "tool", tool, "arguments",
		json_loads(arguments, 0, NULL), "caller",
		client_is_operator(client) ? "local" : NULL),
	    "/api/policy/explain");
	bool allowed = text_equal(json_get_text(reply, "verdict"), "allow");

	json_decref(reply);
	return allowed;
}

/* The first call that this policy allows without asking. */
static void
print_curl_line(struct client *client, const char *workspace, bool needs_token)
{
	static const char *const calls[][2] = {
		{ "agent_execute_command", "{\"command\": \"ls\"}" }, { "terminal_list", "{}" }
	};
	char *name = url_encode(workspace);
	size_t i = 0;

	while (i < COUNT_OF(calls) &&
	    (catalog_find(calls[i][0]) == NULL ||
		!is_allowed(client, workspace, calls[i][0], calls[i][1])))
		i++;
	printf("  curl %s%s/api/workspaces",
	    needs_token ? "-H \"Authorization: Bearer $(signalbox token add curl)\" " : "",
	    client->hub_url);
	if (i < COUNT_OF(calls))
		printf("/%s/tools/%s -d '%s'", name, calls[i][0], calls[i][1]);
	putchar('\n');
	free(name);
}

static bool
has_hooks(const struct setup_client *client)
{
	struct hooks_status status;

	hooks_status_read(client->name, &status);
	bool is_installed = status.is_installed;
	hooks_status_clear(&status);
	return is_installed;
}

static bool
lacks_entry(const struct setup_client *client)
{
	char *path = setup_client_file(client);
	struct error ignored;
	json_t *entry;
	bool lacks = setup_file_read(client, path, &entry, &ignored) == -1 || entry == NULL;

	json_decref(entry);
	free(path);
	return lacks;
}

/* Names the clients that are not connected, each only once: the state folder remembers them. */
static void
print_setup_hint(const char *state_dir)
{
	char *record = xasprintf("%s/" SEEN_CLIENTS_FILE, state_dir);
	struct buf seen = { 0 }, hint = { 0 };
	struct error ignored;
	bool any_takes_hooks = false;

	file_read(record, KIB(4), &seen, &ignored);
	size_t recorded = seen.length;
	for (const struct setup_client *client = setup_clients; client->name != NULL; client++) {
		if (strstr(buf_text(&seen), client->name) != NULL ||
		    !setup_client_is_installed(client))
			continue;
		buf_printf(&seen, "%s\n", client->name);
		bool takes_hooks = hooks_client_find(client->name) != NULL;

		if (!lacks_entry(client) || (takes_hooks && has_hooks(client)))
			continue;
		buf_printf(&hint, "%s %s, run `signalbox setup %s`",
		    hint.length == 0 ? "To connect" : "; for", client->title, client->name);
		any_takes_hooks |= takes_hooks;
	}
	if (seen.length > recorded)
		file_replace(record, seen.data, seen.length, 0600, &ignored);
	buf_free(&seen);
	free(record);
	if (hint.length > 0)
		printf("  %s.\n", hint.data);
	if (any_takes_hooks)
		puts(
		    "  Add --hooks to gate a client's own shell and file tools; `signalbox setup` binds them all.");
	buf_free(&hint);
}

static void
print_containment(const json_t *workspaces)
{
	json_t *workspace;
	size_t index, contained = 0;

	json_array_foreach(workspaces, index, workspace) {
		contained += json_get_bool(workspace, "contained", false);
		if (json_get_text(workspace, "why_not_contained") != NULL)
			print_styled(stdout, STYLE_AMBER, "  %s is not contained: %s\n",
			    json_get_or_empty(workspace, "name"),
			    json_get_text(workspace, "why_not_contained"));
	}
	if (contained > 0)
		print_styled(stdout, STYLE_GREEN, "  Commands run contained%s.\n",
		    contained < json_array_size(workspaces) ? " in the rest" : "");
}

void
banner_print(struct client *client, const json_t *status, const json_t *workspaces)
{
	const json_t *policy = json_array_get(json_object_get(status, "policies"), 0);
	bool needs_token = json_get_bool(status, "require_token", false);
	json_t *workspace;
	size_t index;
	int width = 0;

	print_styled(stdout, STYLE_PLAIN, "signalbox %s is serving at %s%s%s\n",
	    json_get_or_empty(status, "version"), client->hub_url, policy != NULL ? " with " : "",
	    json_get_or_empty(policy, "name"));
	print_heading("Workspaces");
	json_array_foreach(workspaces, index, workspace)
		if ((int)json_string_length(json_object_get(workspace, "name")) > width)
			width = (int)json_string_length(json_object_get(workspace, "name"));
	json_array_foreach(workspaces, index, workspace)
		print_styled(stdout, STYLE_PLAIN, "  %-*s  %s\n", width,
		    json_get_or_empty(workspace, "name"), json_get_or_empty(workspace, "root"));
	print_containment(workspaces);

	print_heading("For an MCP client");
	printf("  {\"mcpServers\": {\"signalbox\": {\"type\": \"http\", \"url\": \"%s/mcp\"%s}}}\n",
	    client->hub_url,
	    needs_token ? ", \"headers\": {\"Authorization\": \"Bearer TOKEN\"}" : "");
	print_setup_hint(client->invocation->state_dir);
	print_heading("Try it");
	print_curl_line(
	    client, json_get_or_empty(json_array_get(workspaces, 0), "name"), needs_token);
	if (policy != NULL)
		puts("  signalbox open  # the console, in a browser");
	if (json_get_integer(status, "port", 0) != DEFAULT_PORT)
		printf(
		    "  export SIGNALBOX_HUB=%s  # for other signalbox commands\n", client->hub_url);
	printf("\n%s Ctrl-C stops.\n",
	    policy != NULL
		? "Calls and approvals appear here."
		: "This hub uses another state folder, so its calls and approvals do not appear here.");
}
