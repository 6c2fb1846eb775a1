/* `signalbox setup`, and the entry that it gives an MCP client. */
#include <string.h>

#include "agent/main/main.h"
#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/setup/bind.h"
#include "cli/setup/file.h"
#include "cli/setup/hooks/clients.h"
#include "cli/setup/hooks/status.h"
#include "cli/setup/list.h"
#include "cli/ui/print.h"
#include "lib/http/url.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define CLIENT_NAMES "lmstudio, vscode, claude, cursor, codex, opencode, gemini, copilot"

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

/* All tools, unless the person has chosen some. */
static void
add_tool_list(const struct setup_client *target, json_t *entry)
{
	char *path = setup_client_file(target);
	struct error ignored;
	json_t *present = NULL;

	setup_file_read(target, path, &present, &ignored);
	json_t *tools = json_incref(json_object_get(present, "tools"));
	json_object_set_new(entry, "tools", tools != NULL ? tools : json_build("[s]", "*"));
	json_decref(present);
	free(path);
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

static void
advise_on_hooks(const struct setup_client *target)
{
	if (hooks_client_find(target->name) != NULL && !hooks_are_installed(target->name))
		printf("%s's own shell and file tools do not pass the gate; to bind them, run "
		       "`signalbox setup %s --hooks`.\n",
		    target->title, target->name);
}

static int
install(const struct invocation *invocation, const struct setup_client *target, const json_t *entry)
{
	struct drafts drafts = { invocation->state_dir,
		.is_sample = json_get_bool(invocation->settings, "print", false) };
	struct error err;
	enum setup_outcome outcome = setup_file_write(target, &drafts, entry, &err);
	const char *path = drafts.files[0].path;

	if (outcome != SETUP_FAILED && !drafts.is_sample && drafts_save(&drafts, &err) == -1)
		outcome = SETUP_FAILED;
	if (outcome == SETUP_FAILED) {
		error_set(&err, err.code,
		    "%s. The file is unchanged: fix it, or add by hand what --print shows",
		    err.message);
	} else if (drafts.is_sample) {
		fputs(buf_text(&drafts.files[0].text), stdout);
	} else if (invocation->json) {
		json_t *result = json_build("{s:o, s:b, s:O}", "file", json_text(path), "changed",
		    outcome != SETUP_UNCHANGED, "entry", entry);

		print_json(result);
		json_decref(result);
	} else {
		report(target, path, outcome);
		advise_on_entry(invocation, target, path);
		advise_on_hooks(target);
	}
	drafts_clear(&drafts);
	return outcome == SETUP_FAILED ? command_fail(&err) : EXIT_SUCCESS;
}

static int
add_entry(const struct invocation *invocation, const struct setup_client *target)
{
	char *root = NULL;
	struct error err;

	if (invocation->word_count > 1 &&
	    (root = agent_find_root(invocation->words[1], &err)) == NULL)
		return command_fail(&err);
	json_t *entry = json_get_bool(invocation->settings, "http", false)
	    ? http_entry(invocation, target, root)
	    : stdio_entry(invocation, target, root, &err);
	free(root);
	if (entry == NULL)
		return command_fail(&err);
	if (target->lists_tools)
		add_tool_list(target, entry);
	int status = install(invocation, target, entry);
	json_decref(entry);
	return status;
}

static int
run(const struct invocation *invocation)
{
	bool hooks = json_get_bool(invocation->settings, "hooks", false);
	bool removes = json_get_bool(invocation->settings, "remove", false);
	bool http = json_get_bool(invocation->settings, "http", false);

	if (invocation->word_count == 0) {
		if (hooks || removes || http || json_get_bool(invocation->settings, "print", false))
			return command_misused(
			    invocation->command, "name a client; the clients are " CLIENT_NAMES);
		return setup_list(invocation);
	}
	const struct setup_client *target = setup_client_find(invocation->words[0]);
	if (target == NULL)
		return command_misused(invocation->command,
		    "unknown client \"%.100s\"; the clients are " CLIENT_NAMES,
		    invocation->words[0]);
	if ((hooks || removes) && (http || invocation->word_count > 1))
		return command_misused(invocation->command,
		    "DIR and --http describe an MCP entry, so they do not go with %s",
		    hooks ? "--hooks, which holds in every folder" : "--remove");
	if (hooks && hooks_client_find(target->name) == NULL)
		return command_misused(invocation->command,
		    "%s has no hooks; connect it with `signalbox setup %s`", target->title,
		    target->name);
	if (removes)
		return setup_unbind(invocation, target, hooks);
	return hooks ? setup_bind(invocation, target) : add_entry(invocation, target);
}

const struct command command_setup = { "setup",
	"[CLIENT [DIR] [--http] [--print]]\nCLIENT --hooks [--print]\nCLIENT [--hooks] --remove",
	"Connect a client to signalbox, or list the clients that are installed.\n"
	"CLIENT is one of " CLIENT_NAMES ".\n"
	"It gets signalbox's tools over MCP; with DIR, for that folder alone.\n"
	"With --hooks, its own shell and file tools pass the gate instead.",
	0, 2, run };
