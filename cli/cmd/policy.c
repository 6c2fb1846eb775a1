#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/policy/check.h"
#include "cli/policy/explain.h"
#include "cli/policy/init.h"
#include "cli/policy/replay.h"
#include "cli/suggest/suggest.h"
#include "cli/ui/print.h"
#include "lib/text.h"
#include "policy/shell/names.h"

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

static int
reload(const struct invocation *invocation)
{
	return client_show(invocation, print_reloaded, "POST", json_object(), "/api/policy/reload");
}

static int
print_builtin(const struct invocation *invocation)
{
	const char *name = invocation->words[1];
	struct error err;
	const char *text = policy_builtin_source(name != NULL ? name : "default", &err);

	if (text == NULL)
		return command_fail(&err);
	return fputs(text, stdout) == EOF ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct action {
	const char *name;
	int (*run)(const struct invocation *invocation);
	size_t max_operands;
	bool needs_file;
	const char *flags; /* which of action_flags it takes */
} actions[] = {
	{ "init", policy_init_run, 1, .flags = "team" },
	{ "suggest", policy_suggest_run, 0, .flags = "limit" },
	{ "check", policy_check_run, 1, .needs_file = true },
	{ "explain", policy_explain_run, ANY_NUMBER, .flags = "tool workspace caller client" },
	{ "replay", policy_replay_run, 1, .needs_file = true, .flags = "limit" },
	{ "reload", reload, 0 },
	{ "default", print_builtin, 1 },
};

static const char *const action_flags[] = { "team", "limit", "tool", "workspace", "caller" };

static int
run_action(const struct invocation *invocation, const struct action *action)
{
	const struct command *command = invocation->command;

	for (size_t i = 0; i < COUNT_OF(action_flags); i++)
		if (json_object_get(invocation->flags, action_flags[i]) != NULL &&
		    !name_in(action->flags, action_flags[i]))
			return command_misused(
			    command, "%s takes no --%s", action->name, action_flags[i]);
	if (action->needs_file && invocation->word_count == 1)
		return command_misused(command, "name the file to %s", action->name);
	if (invocation->word_count > 1 + action->max_operands)
		return command_misused(command, "unexpected argument \"%.100s\"",
		    invocation->words[1 + action->max_operands]);
	return action->run(invocation);
}

static int
run(const struct invocation *invocation)
{
	for (size_t i = 0; i < COUNT_OF(actions); i++)
		if (text_equal(invocation->words[0], actions[i].name))
			return run_action(invocation, &actions[i]);
	return command_misused(
	    invocation->command, "there is no `policy %.100s`", invocation->words[0]);
}

const struct command command_policy = { "policy",
	"init [default|cautious|trusting|strict] [--team]\nsuggest [--limit N]\ncheck FILE\n"
	"explain [--policy FILE] [--tool TOOL] [--caller NAME] -- COMMAND\nreplay FILE\nreload\n"
	"default [default|cautious|trusting|strict]",
	"Start, check, explain, try out or reload the rules.\n"
	"init writes a policy file that extends a built-in one; suggest prints the rules that would\n"
	"have saved most questions; replay shows the recorded calls that FILE would judge\n"
	"differently; default prints a built-in policy.",
	1, ANY_NUMBER, run };
