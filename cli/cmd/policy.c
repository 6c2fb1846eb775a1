#include <string.h>
#include <unistd.h>

#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/policy/init.h"
#include "cli/policy/recorded.h"
#include "cli/policy/suggest.h"
#include "cli/ui/print.h"
#include "hub/api/explain.h"
#include "hub/gate/policy_set.h"
#include "lib/log.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "policy/judge.h"
#include "protocol/tools/servers.h"

#define REPLAY_PAGE_SIZE 1000
#define TEAM_FILE_ENDING "/" TEAM_POLICY_FILE

static bool
is_team_file(const char *path)
{
	char *folder = getcwd(NULL, 0);
	char *absolute = path_absolute(path, folder != NULL ? folder : "/", path_home());
	char *real = path_resolve(absolute);
	bool is_team =
	    text_ends_with(absolute, TEAM_FILE_ENDING) || text_ends_with(real, TEAM_FILE_ENDING);

	free(real);
	free(absolute);
	free(folder);
	return is_team;
}

/* A repository's file is read as the hub reads it. */
static struct policy *
read_policy(const char *path, struct error *err)
{
	struct buf text = { 0 };
	struct policy *policy = NULL;

	if (path == NULL || !is_team_file(path))
		return policies_read(path, NULL, err);
	if (file_read(path, POLICY_TEAM_MAX_BYTES, &text, err) == 0)
		policy = policy_parse_team(path, buf_text(&text), text.length, true, err);
	buf_free(&text);
	return policy;
}

static int
check(const struct invocation *invocation)
{
	const char *path = invocation->words[1];
	struct error err;
	struct policy *policy = read_policy(path, &err);

	if (policy == NULL) {
		print_styled(stderr, STYLE_PLAIN, "%s\n", err.message);
		return EXIT_FAILURE;
	}
	json_t *warnings = policy_warnings(policy);
	json_t *report = json_build(
	    "{s:I, s:o}", "rules", (json_int_t)policy_rule_count(policy), "warnings", warnings);
	if (invocation->json) {
		print_json(report);
	} else {
		print_warnings("", warnings);
		print_styled(stdout, STYLE_PLAIN, "%s: valid, with %zu rule%s\n", path,
		    policy_rule_count(policy), text_plural((long long)policy_rule_count(policy)));
	}
	json_decref(report);
	policy_free(policy);
	return EXIT_SUCCESS;
}

static void
print_part(const json_t *part)
{
	const char *verdict = json_get_or_empty(part, "verdict"),
		   *file = json_get_text(part, "file");
	json_int_t rule = json_get_integer(part, "rule", 0),
		   line = json_get_integer(part, "line", 0);

	print_styled(stdout, print_style_of(verdict), "%-7s  ", verdict);
	print_styled(stdout, STYLE_BOLD, "%s", json_get_or_empty(part, "command"));
	printf("\n         ");
	if (rule > 0 && line > 0)
		print_styled(stdout, STYLE_DIM, "rule %lld, line %lld: ", rule, line);
	print_styled(stdout, STYLE_PLAIN, "%s\n", json_get_or_empty(part, "reason"));
	if (file != NULL && line > 0)
		print_styled(stdout, STYLE_DIM, "         %s:%lld\n", file, line);
}

static void
print_explanation(const json_t *explanation)
{
	const char *verdict = json_get_or_empty(explanation, "verdict");
	const char *level = json_get_text(explanation, "level");
	json_t *part;
	size_t index;

	json_array_foreach(json_object_get(explanation, "parts"), index, part)
		print_part(part);
	printf("verdict: ");
	print_styled(stdout, print_style_of(verdict), "%s", verdict);
	print_styled(stdout, STYLE_PLAIN, " (%s)\n", json_get_or_empty(explanation, "reason"));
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
	struct policy *policy = read_policy(path, &err);

	if (policy == NULL)
		return command_fail(&err);
	snprintf(who.name, sizeof(who.name), "%s", json_get_or_empty(settings, "caller"));
	call_input_init(&input, &who, json_get_text(settings, "tool"), arguments, NULL);
	input.workspace = xstrdup_or_null(json_get_text(settings, "workspace"));
	input.root = getcwd(NULL, 0);
	input.home = xstrdup(path_home());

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

static json_t *
ask_hub(struct client *client, json_t *arguments, struct error *err)
{
	const struct invocation *invocation = client->invocation;
	const json_t *settings = invocation->settings;
	const char *workspace = json_get_text(settings, "workspace");
	json_t *served = NULL;

	if (workspace == NULL) {
		if ((served = client_request(client, err, "GET", NULL, "/api/workspaces")) == NULL)
			return NULL;
		workspace = workspace_here(json_object_get(served, "workspaces"));
	}
	json_t *reply = client_request(client, err, "POST",
	    json_build("{s:s, s:O, s:s*, s:s*}", "tool", json_get_text(settings, "tool"),
		"arguments", arguments, "workspace", workspace, "caller",
		json_get_text(client_is_operator(client) ? settings : invocation->flags, "caller")),
	    "/api/policy/explain");

	if (reply != NULL && served != NULL && workspace != NULL && !invocation->json)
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

static int
explain(const struct invocation *invocation)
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

static void
print_reloaded(const json_t *reply)
{
	json_t *policy, *grant;
	size_t index;

	json_array_foreach(json_object_get(reply, "policies"), index, policy) {
		print_warnings("", json_object_get(policy, "warnings"));
		print_styled(stdout, STYLE_PLAIN, "reloaded %s, with %lld rule%s\n",
		    json_get_or_empty(policy, "name"), json_get_integer(policy, "rules", 0),
		    text_plural(json_get_integer(policy, "rules", 0)));
	}
	json_array_foreach(json_object_get(reply, "grants"), index, grant)
		print_styled(stdout, STYLE_PLAIN,
		    "%s:%lld asks (%s), but grant %lld allows %s; to be asked, run `signalbox grants revoke %lld`\n",
		    json_get_or_empty(grant, "file"), json_get_integer(grant, "line", 0),
		    json_get_or_empty(grant, "reason"), json_get_integer(grant, "id", 0),
		    json_get_or_empty(grant, "covers"), json_get_integer(grant, "id", 0));
}

/* It compares the policies' own verdicts, without grants and modes. */
static void
compare(const struct policy *policy, const json_t *entry, json_t *changes)
{
	const char *before = json_get_or_empty(json_object_get(entry, "context"), "policy_verdict");
	struct judgement judgement = { 0 };

	recorded_judge(policy, entry, &judgement);
	if (!text_equal(before, verdict_name(judgement.verdict)))
		json_array_append_new(changes,
		    json_build("{s:I, s:s, s:s?, s:s, s:s?, s:s, s:s, s:o}", "id",
			json_get_integer(entry, "id", 0), "caller",
			json_get_or_empty(entry, "caller"), "workspace",
			json_get_text(entry, "workspace"), "tool", json_get_or_empty(entry, "tool"),
			"command", json_get_text(entry, "command"), "was", before, "now",
			verdict_name(judgement.verdict), "reason", json_text(judgement.reason)));
	judgement_clear(&judgement);
}

/* Returns how many calls it judged, or -1. */
static long long
replay_pages(struct client *client, const struct policy *policy, json_t *changes, struct error *err)
{
	long long limit = json_get_integer(client->invocation->settings, "limit", 0), count = 0,
		  before = 9000000000000000;

	while (before > 0 && count < limit) {
		json_t *reply = client_request(client, err, "GET", NULL,
		    "/api/audit?before=%lld&limit=%d", before, REPLAY_PAGE_SIZE);
		const json_t *entries = json_object_get(reply, "entries");

		if (reply == NULL)
			return -1;
		before = json_get_integer(reply, "next_before", 0);
		for (size_t i = 0; i < json_array_size(entries) && count < limit; i++) {
			const json_t *entry = json_array_get(entries, i);

			if (recorded_applies(policy, entry)) {
				compare(policy, entry, changes);
				count++;
			}
		}
		json_decref(reply);
	}
	return count;
}

/* Prints the recorded calls that the file would judge differently. */
static int
replay(const struct invocation *invocation, const char *path)
{
	struct client client;
	struct error err;
	struct policy *policy = read_policy(path, &err);

	if (policy == NULL)
		return command_fail(&err);
	json_t *changes = json_array();
	client_open(&client, invocation);
	long long count = replay_pages(&client, policy, changes, &err);
	client_close(&client);
	policy_free(policy);

	json_t *report = json_build("{s:I, s:o}", "replayed", count, "changes", changes);
	if (count != -1 && invocation->json) {
		print_json(report);
	} else if (count != -1) {
		if (json_array_size(changes) > 0)
			print_table(changes,
			    (const char *[]){ "id", "was", "now", "workspace", "tool", "command",
				"reason", NULL });
		printf("%zu of %lld recorded call%s would be judged differently.\n",
		    json_array_size(changes), count, text_plural(count));
	}
	json_decref(report);
	return count == -1 ? command_fail(&err) : EXIT_SUCCESS;
}

static int
print_builtin(const char *name)
{
	struct error err;
	const char *text = policy_builtin_source(name, &err);

	if (text == NULL)
		return command_fail(&err);
	return fputs(text, stdout) == EOF ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int
run(const struct invocation *invocation)
{
	const char *action = invocation->words[0];

	if (text_equal(action, "explain"))
		return explain(invocation);
	if (text_equal(action, "init") && invocation->word_count <= 2)
		return policy_init_run(invocation);
	if (text_equal(action, "suggest") && invocation->word_count == 1)
		return policy_suggest_run(invocation);
	if (text_equal(action, "check") && invocation->word_count == 2)
		return check(invocation);
	if (text_equal(action, "replay") && invocation->word_count == 2)
		return replay(invocation, invocation->words[1]);
	if (text_equal(action, "reload") && invocation->word_count == 1)
		return client_show(
		    invocation, print_reloaded, "POST", json_object(), "/api/policy/reload");
	if (text_equal(action, "default") && invocation->word_count <= 2)
		return print_builtin(
		    invocation->word_count == 2 ? invocation->words[1] : "default");
	return command_misused(invocation->command, "expected one of these forms");
}

const struct command command_policy = { "policy",
	"init [default|cautious|trusting|strict] [--team]\nsuggest\ncheck FILE\n"
	"explain [--policy FILE] [--tool TOOL] [--caller NAME] -- COMMAND\nreplay FILE\nreload\n"
	"default [default|cautious|trusting|strict]",
	"Start, check, explain, try out or reload the rules.\n"
	"init writes a policy file that extends a built-in one; suggest prints the rules that would\n"
	"have saved most questions; replay shows the recorded calls that FILE would judge\n"
	"differently; default prints a built-in policy.",
	1, ANY_NUMBER, run };
