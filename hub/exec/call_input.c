#include "hub/exec/call_input.h"

#include <string.h>

#include "lib/text.h"
#include "protocol/facts.h"

void
call_input_init(struct call_input *input, const struct caller *who, const char *tool_name,
    const json_t *arguments, const struct workspace *workspace)
{
	*input = (struct call_input){
		.who = *who,
		.tool_name = xstrdup(tool_name),
		.tool = catalog_find(tool_name),
		.arguments =
		    json_is_object(arguments) ? json_incref((json_t *)arguments) : json_object(),
		.facts = json_object(),
	};
	if (workspace == NULL)
		return;
	input->workspace = xstrdup(workspace->name);
	input->root = xstrdup_or_null(workspace->root);
	input->home = xstrdup_or_null(workspace->home);
	input->repository = xstrdup_or_null(workspace->repository);
	input->owner = xstrdup(workspace->owner);
	input->facts_checked = workspace->is_our_agent;

	if (workspace_containment_problem(workspace) != NULL)
		json_object_set_new(input->facts, FACT_CONTAINED, json_false());

	const char *terminal = call_input_terminal(input);
	json_t *directory =
	    terminal != NULL ? json_object_get(workspace->directories, terminal) : NULL;
	if (directory != NULL)
		json_object_set(input->facts, FACT_CWD, directory);
}

void
call_input_set_runner(struct call_input *input, enum call_runner runner)
{
	input->runner = runner;
	if (call_input_is_unwrapped(input))
		json_object_set_new(input->facts, FACT_CONTAINED, json_false());
}

void
call_input_clear(struct call_input *input)
{
	free(input->tool_name);
	free(input->workspace);
	free(input->root);
	free(input->home);
	free(input->repository);
	free(input->owner);
	json_decref(input->arguments);
	json_decref(input->connecting);
	json_decref(input->preview);
	json_decref(input->facts);
	json_decref(input->approved);
}

struct policy_question
call_input_question(const struct call_input *input)
{
	return (struct policy_question){
		.tool_name = input->tool_name,
		.tool = input->tool,
		.arguments = input->arguments,
		.workspace = input->workspace,
		.caller = input->who.name,
		.client = input->who.client[0] != '\0' ? input->who.client : NULL,
		.root = input->root,
		.home = input->home,
		.facts = input->facts,
		.facts_checked = input->facts_checked,
		.is_unfiltered = input->runner == RUNNER_CLIENT,
		.reads_ignored = input->reads_ignored,
		.names_only = input->names_only,
	};
}

bool
call_input_equal(const struct call_input *a, const struct call_input *b)
{
	return caller_equal(&a->who, &b->who) && text_equal(a->who.via, b->who.via) &&
	    a->proxied == b->proxied && a->runner == b->runner &&
	    text_equal(a->tool_name, b->tool_name) &&
	    (a->workspace == b->workspace || text_equal(a->workspace, b->workspace)) &&
	    json_equal(a->arguments, b->arguments);
}

json_t *
call_input_command(const struct call_input *input)
{
	json_t *command = tool_argument(input->tool, input->arguments, PARAM_SHELL);

	if (command == NULL)
		command = json_object_get(input->facts, FACT_COMMAND);
	return json_is_string(command) ? command : NULL;
}

json_t *
call_input_shown_command(const struct call_input *input)
{
	return input->connecting != NULL ? input->connecting : call_input_command(input);
}

const char *
call_input_terminal(const struct call_input *input)
{
	return json_string_value(tool_argument(input->tool, input->arguments, PARAM_TERMINAL));
}

char *
call_input_grant_root(const struct call_input *input)
{
	if (input->proxied)
		return xasprintf("backend %s %s", input->who.via,
		    input->workspace != NULL ? input->workspace : "*");
	/* Anyone can name any root, so what others register never shares the user's own grants. */
	if (input->root != NULL && !text_equal(input->owner, CALLER_OPERATOR))
		return xasprintf("%s:%s", input->owner, input->root);
	if (input->root != NULL)
		return xstrdup(input->root);
	return xasprintf("workspace %s", input->workspace != NULL ? input->workspace : "list");
}

bool
call_input_runs_program(const struct call_input *input)
{
	return call_input_command(input) != NULL || tool_param(input->tool, PARAM_KEYS) != NULL;
}

static bool
has_its_default(const struct param *param, const json_t *value)
{
	struct error ignored;

	if (param->kind == PARAM_SANDBOX || param->kind == PARAM_CONTAINED)
		return json_is_true(value);
	if (param->fallback == NULL)
		return false;
	json_t *fallback = json_parse(param->fallback, strlen(param->fallback), &ignored);
	bool is_default = json_equal(fallback, value);

	json_decref(fallback);
	return is_default;
}

json_t *
call_input_chosen_arguments(const struct call_input *input)
{
	json_t *chosen = json_copy(input->arguments);

	/* A backend's tool of the same name may have other defaults. */
	if (input->tool != NULL && !input->proxied)
		for (const struct param *param = input->tool->params; param->name != NULL; param++)
			if (has_its_default(param, json_object_get(chosen, param->name)))
				json_object_del(chosen, param->name);
	return chosen;
}

bool
call_input_is_connection(const struct call_input *input)
{
	return input->connecting != NULL && input->runner == RUNNER_SIGNALBOX;
}

bool
call_input_awaits_client(const struct call_input *input)
{
	return input->runner != RUNNER_SIGNALBOX && input->channel[0] == '\0';
}

bool
call_input_is_unwrapped(const struct call_input *input)
{
	return input->runner == RUNNER_CLIENT && call_input_runs_program(input);
}

bool
call_input_lacks_sandbox(const struct call_input *input)
{
	const struct tool *tool = input->tool;

	return call_input_is_unwrapped(input) ||
	    json_is_false(json_object_get(input->facts, FACT_SANDBOX)) ||
	    json_is_false(json_object_get(input->facts, FACT_HAS_SANDBOX)) ||
	    (tool_param(tool, PARAM_SHELL) != NULL &&
		json_is_false(tool_argument(tool, input->arguments, PARAM_SANDBOX)));
}

bool
call_input_only_stops(const struct call_input *input)
{
	if (input->tool == NULL || input->proxied)
		return false;
	return text_equal(input->tool_name, "terminal_kill") ||
	    (text_equal(input->tool_name, "terminal_input") &&
		(text_equal(json_get_text(input->arguments, "key"), "ctrl-c") ||
		    text_equal(json_get_text(input->arguments, "text"), "\x03")));
}
