/* Adds signalbox to an MCP client's configuration. */
#include <string.h>

#include "agent/main/main.h"
#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/setup/file.h"
#include "cli/ui/print.h"
#include "lib/http/url.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define CLIENT_NAMES "lmstudio, vscode, claude, cursor, codex, opencode, gemini"

static void
add_flag(json_t *argv, const char *flag, const char *value, const char *usual)
{
	if (value == NULL || text_equal(value, usual))
		return;
	json_array_append_new(argv, json_string(flag));
	json_array_append_new(argv, json_text(value));
}

/* Clients start servers with an environment of their own, so what ours has set goes into flags. */
static json_t *
stdio_entry(const struct invocation *invocation, const struct setup_client *target,
    const char *root, struct error *err)
{
	const char *program = path_own_program();

	if (!text_starts_with(program, "/") || !utf8_valid(program, strlen(program))) {
		error_set(
		    err, ERR_FAILED, "this program's path is unknown or not UTF-8; use --http");
		return NULL;
	}
	json_t *argv =
	    json_build("[s*,s,s*]", target->command_is_list ? program : NULL, "mcp", root);
	char *usual_hub = xasprintf("http://localhost:%d", DEFAULT_PORT);
	char *usual_state = xasprintf("%s/.local/state/signalbox", path_home());

	add_flag(argv, "--hub", invocation->hub_url, usual_hub);
	add_flag(argv, "--state-dir", invocation->state_dir, usual_state);
	add_flag(argv, "--config", json_get_text(invocation->flags, "config"), NULL);
	add_flag(argv, "--token-file", json_get_text(invocation->flags, "token_file"), NULL);
	free(usual_state);
	free(usual_hub);
	if (target->command_is_list)
		return json_build("{s:s*, s:o}", "type", target->stdio_type, "command", argv);
	return json_build(
	    "{s:s*, s:s, s:o}", "type", target->stdio_type, "command", program, "args", argv);
}

/* As a running hub knows the folder, or else as its agent will name it; encoded for a URL. */
static char *
workspace_name(const struct invocation *invocation, const char *root)
{
	const char *name = strrchr(root, '/') + 1;
	struct client client;
	struct error ignored;
	json_t *workspace;
	size_t index;

	client_open(&client, invocation);
	json_t *status = client_request(&client, &ignored, "GET", NULL, "/api/status");
	client_close(&client);
	json_array_foreach(json_object_get(status, "workspaces"), index, workspace)
		if (text_equal(json_get_text(workspace, "root"), root))
			name = json_get_or_empty(workspace, "name");
	char *encoded = url_encode(name);
	json_decref(status);
	return encoded;
}

static json_t *
http_entry(const struct invocation *invocation, const struct setup_client *target, const char *root)
{
	struct buf url = { 0 };
	struct error ignored;
	struct url hub;

	/* By its address, since some clients try ::1 alone for "localhost". */
	if (url_parse(invocation->hub_url, &hub, &ignored) == 0 && hub.is_origin && !hub.secure &&
	    text_equal(hub.host, "localhost"))
		buf_printf(&url, "http://127.0.0.1:%d/mcp", hub.port);
	else
		buf_printf(&url, "%s/mcp", invocation->hub_url);
	if (root != NULL) {
		char *name = workspace_name(invocation, root);

		buf_printf(&url, "?workspace=%s", name);
		free(name);
	}
	return json_build("{s:s*, s:o}", "type", target->http_type, "url", json_take_buf(&url));
}

/* Says why an entry that is in place may still not work. */
static void
advise_on_entry(
    const struct invocation *invocation, const struct setup_client *target, const char *path)
{
	struct error ignored;
	json_t *entry = NULL;

	setup_file_read(target, path, &entry, &ignored);
	if (!json_get_bool(entry, "enabled", true) || json_get_bool(entry, "disabled", false))
		puts("The entry is switched off in that file; switch it on to use it.");
	if (json_object_get(entry, "url") != NULL &&
	    json_object_get(invocation->flags, "token_file") != NULL)
		puts(
		    "With --http the entry cannot read --token-file; give it an `Authorization: Bearer` header, unless it has one.");
	json_decref(entry);
}

static void
report(const struct setup_client *target, const char *path, enum setup_outcome outcome)
{
	if (outcome == SETUP_UNCHANGED)
		print_styled(stdout, STYLE_PLAIN, "signalbox is already set up in %s", path);
	else
		print_styled(stdout, STYLE_PLAIN, "%s %s; restart %s to use it.",
		    outcome == SETUP_ADDED ? "Added signalbox to" : "Updated signalbox in", path,
		    target->title);
	putchar('\n');
	if (target->advice != NULL)
		puts(target->advice);
}

static int
install(const struct invocation *invocation, const struct setup_client *target, const json_t *entry)
{
	char *path = setup_client_file(target);
	struct error err;
	enum setup_outcome outcome = setup_file_write(target, path, entry, &err);

	if (outcome == SETUP_FAILED) {
		error_set(&err, err.code,
		    "%s. The file is unchanged: fix it, or add by hand what --print shows",
		    err.message);
	} else if (invocation->json) {
		json_t *result = json_build("{s:o, s:b, s:O}", "file", json_text(path), "changed",
		    outcome != SETUP_UNCHANGED, "entry", entry);

		print_json(result);
		json_decref(result);
	} else {
		report(target, path, outcome);
		advise_on_entry(invocation, target, path);
	}
	free(path);
	return outcome == SETUP_FAILED ? command_fail(&err) : EXIT_SUCCESS;
}

static int
run(const struct invocation *invocation)
{
	const struct setup_client *target = setup_client_find(invocation->words[0]);
	char *root = NULL;
	struct error err;

	if (target == NULL)
		return command_misused(invocation->command,
		    "unknown client \"%.100s\"; the clients are " CLIENT_NAMES,
		    invocation->words[0]);
	if (invocation->word_count > 1 &&
	    (root = agent_find_root(invocation->words[1], &err)) == NULL)
		return command_fail(&err);
	json_t *entry = json_get_bool(invocation->settings, "http", false)
	    ? http_entry(invocation, target, root)
	    : stdio_entry(invocation, target, root, &err);
	free(root);
	if (entry == NULL)
		return command_fail(&err);

	int status = EXIT_SUCCESS;
	if (json_get_bool(invocation->settings, "print", false))
		setup_file_print_sample(target, entry);
	else
		status = install(invocation, target, entry);
	json_decref(entry);
	return status;
}

const struct command command_setup = { "setup", "CLIENT [DIR] [--http] [--print]",
	"Add signalbox to an MCP client's configuration.\nCLIENT is one of " CLIENT_NAMES
	".\nWith DIR, the client is bound to that folder.",
	1, 2, run };
