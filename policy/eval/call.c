#include "policy/eval/call.h"

#include "lib/shell_words.h"
#include "lib/text.h"
#include "policy/eval/parts.h"
#include "policy/eval/scopes.h"
#include "policy/eval/unfiltered.h"
#include "policy/eval/variables.h"
#include "policy/eval/walk.h"
#include "policy/grants/grant_key.h"
#include "policy/grants/registries.h"
#include "policy/shell/names.h"
#include "protocol/facts.h"
#include "protocol/tools/network.h"

#define GRANT_KEY_BUDGET ((long)MIB(1))

/* The call's shell line. */
struct line {
	const char *text; /* NULL if it has none */
	size_t length;
	bool is_argument;
	/* It starts a server or a skill, which no rule about commands in general can allow. */
	bool is_launch;
};

static json_t *
argument_of(const struct eval *eval, enum param_kind kind)
{
	return tool_argument(eval->question.tool, eval->question.arguments, kind);
}

/* An example that leaves a name out stands for one that its own rule's regex matches. */
static bool
key_holds(struct eval *eval, const struct pattern *key, const char *name,
    const struct pattern *examples_key)
{
	if (key != NULL && name == NULL && examples_key != NULL &&
	    strcmp(pattern_text(key), pattern_text(examples_key)) == 0)
		return true;
	return pattern_admits(key, name, &eval->regex_budget);
}

static bool
arguments_hold(struct eval *eval, const struct rule *rule)
{
	for (size_t i = 0; i < rule->argument_count; i++) {
		const json_t *value =
		    json_object_get(eval->question.arguments, rule->arguments[i].name);
		if (value == NULL)
			return false;

		char *formatted = json_is_string(value) ? NULL : json_format_sorted(value);
		bool found = pattern_found(rule->arguments[i].pattern,
		    formatted != NULL ? formatted : json_string_value(value),
		    formatted != NULL ? strlen(formatted) : json_string_length(value),
		    &eval->regex_budget);
		free(formatted);
		if (!found)
			return false;
	}
	return true;
}

bool
call_has_level(const struct tool *tool)
{
	return tool != NULL && !(tool->traits & TOOL_INTERNAL) &&
	    (tool_param(tool, PARAM_CONTAINED) != NULL || tool_param(tool, PARAM_SANDBOX) != NULL ||
		tool_param(tool, PARAM_KEYS) != NULL);
}

bool
call_starts_program(struct eval *eval)
{
	const struct tool *tool = eval->question.tool;

	if (!call_has_level(tool) || tool_param(tool, PARAM_KEYS) != NULL)
		return false;
	/* A skill may be only a page. */
	return !(tool->traits & TOOL_RUNS_CODE) || tool_param(tool, PARAM_SHELL) != NULL ||
	    json_is_string(eval_rely_on(eval, FACT_COMMAND, NULL, json_null()));
}

/* What the keys `contained` and `closed` ask of the call as a whole. */
static bool
level_holds(struct eval *eval, const struct rule *rule)
{
	const struct policy_question *question = &eval->question;

	if (!rule->contained && !rule->closed)
		return true;
	if (question->tool == NULL)
		return rule->action != VERDICT_ALLOW && !rule->closed &&
		    json_object_get(question->arguments, "command") != NULL;
	/* A file that is worth a question is so to the file tools too. */
	if (!rule->closed && rule->action != VERDICT_ALLOW && rule_looks_at_paths(rule))
		return true;
	if (!call_starts_program(eval) && tool_param(question->tool, PARAM_KEYS) == NULL)
		return false;
	if (!rule->contained || rule->action != VERDICT_ALLOW)
		return true;
	/* Text for a shell's prompt is a command that no rule has seen. */
	if (tool_param(question->tool, PARAM_KEYS) != NULL &&
	    json_is_true(eval_rely_on(eval, FACT_SHELL_INPUT, NULL, json_false())))
		return false;
	return eval->pass == PASS_CONTAINED && eval_can_contain(eval);
}

/* Gathers the explicit rules for this call, up to the fallback. */
static void
select_rules(struct eval *eval, const struct rule *example_of)
{
	static const struct rule no_example;
	const struct policy_question *question = &eval->question;
	const struct rule *example = example_of != NULL ? example_of : &no_example;

	eval->rules = ARENA_ARRAY(&eval->arena, const struct rule *, eval->policy->rule_count);
	for (size_t i = 0; i < eval->policy->rule_count && eval->fallback == NULL; i++) {
		const struct rule *rule = &eval->policy->rules[i];

		if (!key_holds(eval, rule->tool, question->tool_name, example->tool) ||
		    !key_holds(eval, rule->workspace, question->workspace, example->workspace) ||
		    !key_holds(eval, rule->caller, question->caller, example->caller) ||
		    !key_holds(eval, rule->client, question->client, example->client) ||
		    !arguments_hold(eval, rule))
			continue;
		/* A line that one pass takes apart is not judged whole by the other. */
		eval->must_parse |=
		    rule->contained && rule_is_explicit(rule) && call_has_level(question->tool);
		if (!level_holds(eval, rule))
			continue;
		if (rule_is_explicit(rule))
			eval->rules[eval->rule_count++] = rule;
		else
			eval->fallback = rule;
	}
}

static struct line
line_of(struct eval *eval)
{
	const struct policy_question *question = &eval->question;
	const struct tool *tool = question->tool;
	struct line line = { .is_argument = true,
		.is_launch = tool != NULL && (tool->traits & TOOL_INTERNAL) };
	json_t *value = argument_of(eval, PARAM_SHELL);

	if (tool != NULL && (tool->traits & TOOL_RUNS_CODE) &&
	    tool_param(tool, PARAM_SHELL) == NULL) {
		value = eval_rely_on(eval, FACT_COMMAND, NULL, json_null());
		line = (struct line){ .is_launch = true };
	}
	for (size_t i = 0; i < eval->rule_count && tool == NULL; i++)
		if (eval->rules[i]->command != NULL && eval->rules[i]->tool != NULL)
			value = json_object_get(question->arguments, "command");
	line.text = json_string_value(value);
	line.length = json_string_length(value);
	if (line.text == NULL && value != NULL && !json_is_null(value))
		eval_add_part(eval, (struct span){ .text = "command", .length = strlen("command") },
		    VERDICT_CONFIRM,
		    "the argument \"command\" is not a string, so the rules on commands cannot judge it");
	return line;
}

static bool
rule_applies(const struct eval *eval, const struct rule *rule, const struct line *line)
{
	bool allows = rule->action == VERDICT_ALLOW;

	/* Nothing is known about a third party's paths, or about what its programs do. */
	if (eval->question.tool == NULL)
		return line->text != NULL &&
		    (!allows || (rule->command != NULL && rule->tool != NULL));
	if (line->is_launch && allows && !rule_contains_anything(rule) &&
	    (rule->any_tool || (line->text != NULL && rule->read_only == WANT_TRUE)))
		return false;
	return line->text != NULL ||
	    (rule->command == NULL && (rule->read_only != WANT_TRUE || !rule->any_tool));
}

static void
narrow_rules(struct eval *eval, const struct line *line)
{
	size_t kept = 0;

	eval->allows_neutral = eval_fallback(eval) != VERDICT_DENY;
	eval->contains_anything = eval->fallback != NULL && rule_contains_anything(eval->fallback);
	for (size_t i = 0; i < eval->rule_count; i++) {
		const struct rule *rule = eval->rules[i];

		if (!rule_applies(eval, rule, line))
			continue;
		eval->rules[kept++] = rule;
		eval->looks_at_paths |= rule_looks_at_paths(rule);
		eval->looks_at_read_only |= rule->read_only == WANT_TRUE;
		eval->allows_neutral |= rule->action == VERDICT_ALLOW;
		eval->restricts_commands |= rule->command != NULL && rule->action != VERDICT_ALLOW;
		eval->contains_anything |= rule_contains_anything(rule);
	}
	eval->rule_count = kept;
	eval->allows_neutral &= !line->is_launch;
}

static struct span
span_of_text(const char *text)
{
	return (struct span){ .text = text, .length = strlen(text) };
}

static struct span
span_of_line(const struct line *line)
{
	return (struct span){ .text = line->text, .length = line->length, .end = line->length };
}

/* It does not parse, and so errs towards yes. */
static bool
has_expansions(const struct line *line)
{
	return strpbrk(line->text, "$`*?[") != NULL;
}

static struct path *
resolve_argument(struct eval *eval, const char *text)
{
	const char *expanded = paths_expand_home(eval, text);
	struct workdir root = { .path = eval->question.root != NULL ? eval->question.root : "." };

	return paths_resolve(
	    eval, expanded != NULL ? &root : NULL, expanded != NULL ? expanded : text);
}

/* The paths among the call's arguments, in order. */
static struct path *
path_arguments(struct eval *eval, bool with_directory)
{
	const struct tool *tool = eval->question.tool;
	struct path *paths = NULL, **end = &paths;

	for (const struct param *param = tool != NULL ? tool->params : NULL;
	     param != NULL && param->name != NULL; param++) {
		const json_t *value = json_object_get(eval->question.arguments, param->name);

		if (!json_is_string(value) ||
		    (param->kind != PARAM_PATH &&
			(param->kind != PARAM_DIRECTORY || !with_directory)))
			continue;
		*end = resolve_argument(eval, json_string_value(value));
		end = &(*end)->next;
	}
	return paths;
}

/* A tool that runs no command after all may read a file that its arguments do not name. */
static struct path *
with_file_read(struct eval *eval, const struct line *line, struct path *paths)
{
	if (line->is_argument || line->text != NULL)
		return paths;

	json_t *file = eval_rely_on(eval, FACT_FILE, NULL, json_null());
	if (!json_is_string(file))
		return paths;

	struct path *path = resolve_argument(eval, json_string_value(file));
	path->next = paths;
	return path;
}

static void
remember_call(struct eval *eval, struct part *part, const struct path *paths)
{
	const struct tool *tool = eval->question.tool;
	const char *extent = "";

	/* The next time, the same keys would answer another question, or reach another program. */
	if (tool_param(tool, PARAM_KEYS) != NULL)
		return;
	for (const struct path *path = paths; path != NULL; path = path->next)
		if (path->real == NULL)
			return;
	if (paths != NULL) {
		part->grant_key = grant_key_of_paths(eval, paths);
		extent = tool_has_chat_trait(tool, CHAT_CHANGES_ONE_FILE)
		    ? "  (with any content)"
		    : "  (with any other arguments)";
	} else if (tool == NULL && (part->rule == NULL || part->rule->argument_count == 0)) {
		part->grant_key = eval->question.tool_name;
		extent = "  (with any arguments)";
	} else {
		part->grant_key = grant_key_of_arguments(eval);
		if (tool_param(tool, PARAM_TERMINAL) != NULL)
			extent = "  (in any terminal)";
	}
	part->covers = arena_printf(&eval->arena, "%s%s", part->grant_key, extent);
}

/* A call without a shell line; or the path arguments of one that has a line. */
static void
judge_arguments(struct eval *eval, const struct line *line, enum verdict min_verdict)
{
	const struct tool *tool = eval->question.tool;
	struct path *paths = with_file_read(eval, line, path_arguments(eval, line->text == NULL));
	struct findings findings = { .span = span_of_text(grant_key_of_paths(eval, paths)),
		.paths = paths,
		.neutral = line->text != NULL,
		.reads_only = tool != NULL &&
		    (!(tool->traits & TOOL_CHANGES) || (!line->is_argument && line->text == NULL)),
		.unpredictable = true };
	struct part *part = NULL;

	if (line->text != NULL && paths == NULL)
		return;
	parts_judge(eval, &findings, &part, min_verdict);
	if (part == NULL || part->verdict != VERDICT_CONFIRM)
		return;
	remember_call(eval, part, paths);
	if (findings.reads_only && line->text == NULL && !call_has_level(tool))
		part->scopes = scopes_of_reading(eval, &findings);
}

/* No rule looks into the line, so the fallback decides alone. */
static void
judge_unparsed(struct eval *eval, const struct line *line)
{
	struct findings findings = { .span = span_of_line(line), .unpredictable = true };
	struct part *part = NULL;

	parts_judge(eval, &findings, &part, VERDICT_ALLOW);
	if (part->verdict != VERDICT_CONFIRM || has_expansions(line))
		return;

	struct workdir dir = paths_start_dir(eval);
	const struct path *folder = paths_resolve(eval, &dir, ".");
	if (folder->real != NULL) {
		const char *call = grant_key_of_arguments(eval);

		part->grant_key = arena_printf(&eval->arena, "%s # in %s", call, folder->name);
		part->covers = grant_key_describe(eval, call, folder);
	}
	if (line->length > 0 &&
	    strspn(line->text, LOWER UPPER DIGITS " _-+@%:,./") == line->length &&
	    json_object_size(argument_of(eval, PARAM_ENV)) == 0)
		part->words = line->text;
}

/* A working directory amounts to a cd that has succeeded. */
static void
judge_directory(struct eval *eval, const char *text, struct shell_state *state)
{
	struct word *words[] = { ast_word(&eval->arena, "cd", true),
		ast_word(&eval->arena, text, true) };
	struct path *path = resolve_argument(eval, text);
	const char *command = arena_printf(&eval->arena, "cd %s", text);
	struct findings findings = { .span = span_of_text(command),
		.words = words,
		.count = COUNT_OF(words),
		.paths = path,
		.dir = state->dirs[0],
		.neutral = true,
		.reads_only = true };
	struct part *part = NULL;

	parts_judge(eval, &findings, &part, VERDICT_ALLOW);
	shell_state_chdir(state, (struct workdir){ .path = path->real });
}

/* An environment amounts to assignments before every command. */
static void
judge_environment(struct eval *eval, const struct line *line, const json_t *environment,
    const struct shell_state *state, struct enclosing *enclosing)
{
	struct findings findings = {
		.dir = state->dirs[0], .enclosing = enclosing, .neutral = true, .reads_only = true
	};
	struct buf text = { 0 };
	struct part *part = NULL;
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)environment, name, value) {
		variables_export(eval, &findings, name, json_string_value(value));
		buf_puts(&text, text.length > 0 ? " " : "");
		text_shell_quote(&text, name);
		buf_putc(&text, '=');
		text_shell_quote(&text, json_is_string(value) ? json_string_value(value) : "");
		enclosing->unknown |= !json_is_string(value);
	}
	findings.span = enclosing->prefix = span_of_text(arena_take(&eval->arena, &text));
	findings.unpredictable = has_expansions(line);
	parts_judge(eval, &findings, &part, VERDICT_ALLOW);
	/* It was approved for this line, and not for every line that needs no approval. */
	if (part->grant_key == NULL)
		return;
	part->grant_key = arena_printf(&eval->arena, "%s, for: %s", part->grant_key, line->text);
	part->covers = arena_printf(&eval->arena, "%s, for: %s", part->covers, line->text);
}

/* Without a shell the line is one command of literal words, and nothing in it is a built-in. */
static void
judge_words(struct walker *w, const struct line *line, struct scope *scope, struct outcome *io)
{
	struct eval *eval = w->eval;
	struct findings findings = {
		.span = span_of_line(line), .dir = io->ok.dirs[0], .enclosing = scope->enclosing
	};
	struct script *script = ast_check_text(&eval->arena, line->text, line->length);
	struct part *part = NULL;
	struct error err;
	char **words = script->error == NULL ? shell_words_split(line->text, &err) : NULL;

	if (script->error == NULL && words == NULL)
		script->error = arena_copy(&eval->arena, err.message, strlen(err.message));
	walk_script(w, script, &findings.span, scope, io, &part);
	while (words != NULL && words[findings.count] != NULL)
		findings.count++;
	findings.words = ARENA_ARRAY(&eval->arena, struct word *, findings.count);
	for (size_t i = 0; i < findings.count; i++)
		findings.words[i] = ast_word(
		    &eval->arena, arena_copy(&eval->arena, words[i], strlen(words[i])), true);
	shell_words_free(words);
	scope->outside_shell = true;
	if (findings.count > 0)
		command_judge_words(w, &findings, scope, io);
}

static void
judge_line(struct eval *eval, const struct line *line)
{
	const json_t *environment = argument_of(eval, PARAM_ENV);
	const char *directory = json_string_value(argument_of(eval, PARAM_DIRECTORY));
	struct walker walker = { .eval = eval };
	struct enclosing enclosing = { 0 };
	struct scope scope = { .enclosing = &enclosing };
	struct outcome io = { 0 };
	struct span span = span_of_line(line);
	struct part *part = NULL;

	shell_state_chdir(&io.ok, paths_start_dir(eval));
	if (directory != NULL)
		judge_directory(eval, directory, &io.ok);
	if (json_object_size(environment) > 0)
		judge_environment(eval, line, environment, &io.ok, &enclosing);
	judge_arguments(eval, line, VERDICT_CONFIRM);
	if (json_is_false(argument_of(eval, PARAM_USE_SHELL)))
		judge_words(&walker, line, &scope, &io);
	else
		walk_script(&walker, ast_parse(&eval->arena, line->text, line->length, NULL, 0),
		    &span, &scope, &io, &part);
	if (eval->part_count == 0 && !eval->allows_neutral)
		judge_unparsed(eval, line);
}

static bool
is_unsandboxed(struct eval *eval)
{
	const struct tool *tool = eval->question.tool;

	if (tool_param(tool, PARAM_TERMINAL) != NULL &&
	    (tool_param(tool, PARAM_SHELL) != NULL || tool_param(tool, PARAM_KEYS) != NULL)) {
		bool sandboxed = json_get_bool(eval->question.facts, FACT_SANDBOX, true);

		json_object_set_new(eval->facts, FACT_SANDBOX, json_boolean(sandboxed));
		return !sandboxed;
	}
	return tool_param(tool, PARAM_SHELL) != NULL &&
	    json_is_false(argument_of(eval, PARAM_SANDBOX));
}

static void
ask_for_unsandboxed(struct eval *eval, const struct line *line)
{
	static const char reason[] = "it runs outside the sandbox";

	if (eval->part_count == 0)
		eval_add_part(eval, span_of_line(line), VERDICT_CONFIRM, reason);
	for (struct part *part = eval->parts; part != NULL; part = part->next) {
		if (part->verdict == VERDICT_ALLOW) {
			part->verdict = VERDICT_CONFIRM;
			part->rule = NULL;
		}
		if (part->verdict == VERDICT_CONFIRM)
			part->reason = part->rule == NULL
			    ? reason
			    : arena_printf(&eval->arena, "%s; and %s", part->reason, reason);
		part_forget(part);
	}
}

/* A server or a skill is remembered as a whole. */
static void
remember_as_whole(struct eval *eval, const struct line *line)
{
	const char *grant_key = grant_key_of_arguments(eval);

	if (!line->is_argument && line->text != NULL)
		grant_key = arena_printf(&eval->arena, "%s runs %s", grant_key, line->text);
	for (struct part *part = eval->parts; part != NULL; part = part->next) {
		part->grant_key = part->covers = grant_key;
		part->words = NULL;
		part->scopes = NULL;
		if (!line->is_argument)
			part->span.start = part->span.end = 0;
	}
}

static void
remember_host(struct eval *eval)
{
	const char *host = json_get_or_empty(eval->question.arguments, "host");
	const struct registry *registry = registries_find(host);
	struct part *part = eval->parts;

	part->span = span_of_text(arena_printf(&eval->arena, NETWORK_CONNECT_TOOL " %s", host));
	part->everywhere = registry != NULL;
	part->grant_key = registry != NULL
	    ? arena_printf(&eval->arena, NETWORK_CONNECT_TOOL " registry %s", registry->name)
	    : grant_key_of_arguments(eval);
	part->covers = registry != NULL
	    ? arena_printf(&eval->arena,
		  "connections to the package registry %s  (%s; in every workspace)",
		  registry->name, registry->hosts)
	    : arena_printf(
		  &eval->arena, "connections to %s  (by any contained command or fetch)", host);
}

void
call_judge(struct eval *eval, const struct policy *policy, const struct policy_question *question,
    enum pass pass, const struct rule *example_of)
{
	*eval = (struct eval){ .policy = policy,
		.pass = pass,
		.question = *question,
		.facts = xcheck(json_object()),
		.matches = xcheck(json_object()),
		.budget = EVAL_BUDGET,
		.grant_key_budget = GRANT_KEY_BUDGET };
	select_rules(eval, example_of);
	if (question->tool_name == NULL)
		eval->question.tool_name = "";

	struct line line = line_of(eval);
	narrow_rules(eval, &line);
	if (line.text == NULL)
		judge_arguments(eval, &line, VERDICT_ALLOW);
	else if (eval->rule_count == 0 && !eval->must_parse)
		judge_unparsed(eval, &line);
	else
		judge_line(eval, &line);
	if (text_equal(question->tool_name, NETWORK_CONNECT_TOOL) && question->tool != NULL)
		remember_host(eval);
	else if (line.is_launch)
		remember_as_whole(eval, &line);
	unfiltered_add_parts(eval);
	if (is_unsandboxed(eval))
		ask_for_unsandboxed(eval, &line);
	if (eval_gave_up(eval)) {
		eval->parts = eval->last_part = NULL;
		eval->part_count = 0;
		eval_add_part(eval,
		    line.text != NULL ? span_of_line(&line)
				      : span_of_text(eval->question.tool_name),
		    VERDICT_DENY,
		    eval->regex_budget.spent
			? "a regex of the policy took too long on this call; send a shorter one, or have the rule simplified"
			: "the line is too involved to judge; send it in smaller pieces");
	}
}
