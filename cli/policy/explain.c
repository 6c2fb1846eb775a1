#include "cli/policy/explain.h"

#include <string.h>
#include <unistd.h>

#include "cli/client/client.h"
#include "cli/policy/check.h"
#include "cli/ui/print.h"
#include "hub/api/explain.h"
#include "hub/gate/policy_set.h"
#include "lib/log.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "policy/judge.h"
#include "protocol/tools/servers.h"

static void
print_part(const json_t *part)
{
	const char *verdict = json_get_or_empty(part, "verdict"),
		   *file = json_get_text(part, "file");
	json_int_t rule = json_get_integer(part, "rule", 0),
		   line = json_get_integer(part, "line", 0);

	print_styled(stdout, print_style_of(verdict), "%-7s  ", verdict);
	print_styled(stdout, STYLE_BOLD, "%s", json_get_or_empty(part, "command"));
	putchar('\n');
	print_styled(stdout, STYLE_PLAIN, "         %s\n", json_get_or_empty(part, "reason"));
	if (file != NULL && line > 0)
		print_styled(
		    stdout, STYLE_DIM, "         rule %lld, at %s:%lld\n", rule, file, line);
}

static void
print_explanation(const json_t *explanation)
{
	const char *verdict = json_get_or_empty(explanation, "verdict");
	const char *level = json_get_text(explanation, "level");
	const char *reason = json_get_or_empty(explanation, "reason");
	bool is_said = false;
	json_t *part;
	size_t index;

	json_array_foreach(json_object_get(explanation, "parts"), index, part) {
		print_part(part);
		is_said |= text_equal(json_get_text(part, "reason"), reason);
	}
	printf("verdict: ");
	print_styled(stdout, print_style_of(verdict), "%s", verdict);
	if (!is_said)
		print_styled(stdout, STYLE_PLAIN, " (%s)", reason);
	putchar('\n');
	if (level != NULL)
		print_styled(stdout, STYLE_PLAIN, "It would run %s.\n",
		    text_equal(level, "unsandboxed") ? "with no sandbox"
			: text_equal(level, "sandboxed")
			? "sandboxed, with your keys and the network"
			: level);
}

/* After -- comes the tool's command, path or typed text; or all its arguments, as JSON. */
static json_t *
arguments_of(const struct invocation *invocation, const struct tool *tool)
{
	static const enum param_kind kinds[] = { PARAM_SHELL, PARAM_PATH, PARAM_KEYS,
		PARAM_DIRECTORY };
	char *line = invocation_shell_line(invocation, 1);
	const struct param *param = NULL;
	struct error ignored;
	json_t *arguments = text_starts_with(line, "{\"") || text_equal(line, "{}")
	    ? json_parse(line, strlen(line), &ignored)
	    : NULL;

	for (size_t i = 0; i < COUNT_OF(kinds) && param == NULL; i++)
		param = tool_param(tool, kinds[i]);
	if (arguments == NULL && invocation->word_count == 1)
		arguments = json_object();
	/* The bytes are judged as they are, so that what is not UTF-8 is denied as it would be. */
	if (arguments == NULL)
		arguments = json_build(
		    "{s:o}", param != NULL ? param->name : "command", json_string_nocheck(line));
	free(line);
	return arguments;
}

/* With no agent to look at the files, the current folder stands in for the workspace. */
static int
explain_here(const struct invocation *invocation, const char *path, const json_t *arguments)
{
	const json_t *settings = invocation->settings;
	struct decision decision = { 0 };
	struct call_input input;
	struct caller who = { 0 };
	struct error err;
	struct policy *policy = policy_check_read(path, &err);

	if (policy == NULL)
		return command_fail(&err);
	snprintf(who.name, sizeof(who.name), "%s", json_get_or_empty(settings, "caller"));
	snprintf(who.client, sizeof(who.client), "%s", json_get_or_empty(settings, "client"));
	call_input_init(&input, &who, json_get_text(settings, "tool"), arguments, NULL);
	input.workspace = xstrdup_or_null(json_get_text(settings, "workspace"));
	input.root = getcwd(NULL, 0);
	input.home = xstrdup(path_home());
	explain_assume_runner(&input);

	const struct policy_question question = call_input_question(&input);
	policy_judge(policy, &question, &decision.judgement);
	decision.by_policy = decision.judgement.verdict;

	json_t *explanation = explain_describe(&input, &decision);
	judgement_clear(&decision.judgement);
	call_input_clear(&input);
	policy_free(policy);
	return client_print(invocation, print_explanation, explanation, &err);
}

/* The name of the innermost served workspace that holds the current folder, or NULL. */
static const char *
workspace_here(const json_t *workspaces)
{
	char *folder = getcwd(NULL, 0);
	const json_t *found = NULL, *workspace;
	size_t index;

	json_array_foreach(workspaces, index, workspace) {
		const char *root = json_get_text(workspace, "root");

		if (folder != NULL && root != NULL && path_is_within(folder, root) &&
		    strlen(root) > strlen(json_get_or_empty(found, "root")))
			found = workspace;
	}
	free(folder);
	return json_get_text(found, "name");
}

static bool
is_served(const json_t *workspaces, const char *name)
{
	for (size_t i = 0; i < json_array_size(workspaces); i++)
		if (text_equal(json_get_text(json_array_get(workspaces, i), "name"), name))
			return true;
	return false;
}

static json_t *
ask_hub(struct client *client, json_t *arguments, struct error *err)
{
	const struct invocation *invocation = client->invocation;
	const json_t *settings = invocation->settings;
	const char *named = json_get_text(settings, "workspace");
	json_t *served = client_request(client, err, "GET", NULL, "/api/workspaces");
	const json_t *workspaces = json_object_get(served, "workspaces");
	const char *workspace = named != NULL ? named : workspace_here(workspaces);

	if (served == NULL)
		return NULL;
	json_t *reply = client_request(client, err, "POST",
	    json_build("{s:s, s:O, s:s*, s:s*, s:s*}", "tool", json_get_text(settings, "tool"),
		"arguments", arguments, "workspace", workspace, "client",
		json_get_text(settings, "client"), "caller",
		json_get_text(client_is_operator(client) ? settings : invocation->flags, "caller")),
	    "/api/policy/explain");

	if (reply != NULL && named != NULL && !is_served(workspaces, named))
		log_line(
		    "no workspace \"%.100s\" is served, so this is without its files and its team's rules",
		    named);
	if (reply != NULL && named == NULL && workspace != NULL && !invocation->json)
		print_styled(
		    stdout, STYLE_DIM, "In the workspace %s, from its top folder:\n", workspace);
	json_decref(served);
	return reply;
}

static int
explain_at_hub(const struct invocation *invocation, json_t *arguments)
{
	const json_t *settings = invocation->settings;
	struct client client;
	struct error err;

	client_open(&client, invocation);
	json_t *reply = ask_hub(&client, arguments, &err);
	client_close(&client);
	if (reply != NULL || err.code != ERR_UNREACHABLE)
		return client_print(invocation, print_explanation, reply, &err);

	const char *path = policies_main_path(
	    &(struct hub_options){ .policy_file = json_get_text(settings, "policy"),
		.user_policy_file = invocation->user_policy_file });
	log_line("no hub answers, so this is by %s", path != NULL ? path : "the built-in policy");
	return explain_here(invocation, path, arguments);
}

int
policy_explain_run(const struct invocation *invocation)
{
	const char *name = json_get_text(invocation->settings, "tool");
	const struct tool *tool = catalog_find(name);
	const char *path = json_get_text(invocation->flags, "policy");
	bool is_text = true;

	if (invocation->word_count == 1 && tool_param(tool, PARAM_SHELL) != NULL)
		return command_misused(invocation->command, "give the command to explain after --");
	for (size_t i = 1; i < invocation->word_count; i++)
		is_text &= utf8_valid(invocation->words[i], strlen(invocation->words[i]));
	if (!is_text && path == NULL)
		return command_misused(
		    invocation->command, "the command is not UTF-8 text, which is always denied");
	if (tool == NULL && !is_server_tool(name))
		log_line(
		    "there is no tool \"%.100s\" of signalbox's own, so it is judged as a third party's",
		    name);

	json_t *arguments = arguments_of(invocation, tool);
	int status = path != NULL ? explain_here(invocation, path, arguments)
				  : explain_at_hub(invocation, arguments);
	json_decref(arguments);
	return status;
}
