#include "policy/eval/call.h"

#include "lib/shell_words.h"
#include "lib/text.h"
#include "policy/eval/grant_key.h"
#include "policy/eval/match.h"
#include "policy/eval/variables.h"
#include "policy/eval/walk.h"
#include "policy/shell/names.h"
#include "protocol/facts.h"

#define IDENTITY_FUEL ((long)MIB(1))

/* The call's shell line. */
struct line {
	const char *text; /* NULL if it has none */
	size_t length;
	bool is_argument;
	/* The policy is not asked about a command here, but about starting a server or a skill. */
	bool sealed;
};

static json_t *
argument_of(const struct policy_question *question, enum param_kind kind)
{
	return question->tool != NULL ? tool_argument(question->tool, question->arguments, kind)
				      : NULL;
}

static bool
has_param(const struct policy_question *question, enum param_kind kind)
{
	return question->tool != NULL && tool_param(question->tool, kind) != NULL;
}

static bool
key_holds(struct trial *trial, const struct pattern *key, const char *name,
    const struct pattern *examples_key)
{
	if (key != NULL && name == NULL && examples_key != NULL)
		return strcmp(pattern_text(key), pattern_text(examples_key)) == 0 ||
		    rule_name_holds(key, name, &trial->budget);
	return rule_name_holds(key, name, &trial->budget);
}

static bool
arguments_hold(struct trial *trial, const struct rule *rule)
{
	for (size_t i = 0; i < rule->argument_count; i++) {
		const json_t *value =
		    json_object_get(trial->question.arguments, rule->arguments[i].name);
		if (value == NULL)
			return false;

		char *formatted = json_is_string(value) ? NULL : json_format_sorted(value);
		bool found = pattern_found(rule->arguments[i].pattern,
		    formatted != NULL ? formatted : json_string_value(value),
		    formatted != NULL ? strlen(formatted) : json_string_length(value),
		    &trial->budget);
		free(formatted);
		if (!found)
			return false;
	}
	return true;
}

/* Gathers the explicit rules for this call, up to the fallback. */
static void
select_rules(struct trial *trial, const struct rule *example_of)
{
	static const struct rule no_example;
	const struct policy_question *question = &trial->question;
	const struct rule *example = example_of != NULL ? example_of : &no_example;

	trial->rules = ARENA_ARRAY(&trial->arena, const struct rule *, trial->policy->rule_count);
	for (size_t i = 0; i < trial->policy->rule_count && trial->fallback == NULL; i++) {
		const struct rule *rule = &trial->policy->rules[i];

		if (!key_holds(trial, rule->tool, question->tool_name, example->tool) ||
		    !key_holds(trial, rule->workspace, question->workspace, example->workspace) ||
		    !key_holds(trial, rule->caller, question->caller, example->caller) ||
		    !arguments_hold(trial, rule))
			continue;
		if (rule_is_explicit(rule))
			trial->rules[trial->rule_count++] = rule;
		else
			trial->fallback = rule;
	}
}

static struct line
line_of(struct trial *trial)
{
	const struct policy_question *question = &trial->question;
	const struct tool *tool = question->tool;
	struct line line = { .is_argument = true,
		.sealed = tool != NULL && (tool->traits & TOOL_INTERNAL) };
	json_t *value = argument_of(question, PARAM_SHELL);

	if (tool != NULL && (tool->traits & TOOL_RUNS_CODE) && !has_param(question, PARAM_SHELL)) {
		value = trial_fact(trial, FACT_COMMAND);
		trial_rely(
		    trial, FACT_COMMAND, NULL, value != NULL ? json_incref(value) : json_null());
		line = (struct line){ .sealed = true };
	}
	for (size_t i = 0; i < trial->rule_count && tool == NULL; i++)
		if (trial->rules[i]->command != NULL && trial->rules[i]->tool != NULL)
			value = json_object_get(question->arguments, "command");
	line.text = json_string_value(value);
	line.length = json_string_length(value);
	if (line.text == NULL && value != NULL && !json_is_null(value))
		trial_add_part(trial,
		    (struct span){ .text = "command", .length = strlen("command") },
		    VERDICT_CONFIRM,
		    "the argument \"command\" is not a string, so the rules on commands cannot judge it");
	return line;
}

static bool
rule_applies(const struct trial *trial, const struct rule *rule, const struct line *line)
{
	bool allows = rule->action == VERDICT_ALLOW;

	/* Nothing is known about a third party's paths, or about what its programs do. */
	if (trial->question.tool == NULL)
		return line->text != NULL &&
		    (!allows || (rule->command != NULL && rule->tool != NULL));
	if (line->sealed && allows &&
	    (rule->any_tool || (line->text != NULL && rule->read_only == WANT_TRUE)))
		return false;
	return line->text != NULL ||
	    (rule->command == NULL && (rule->read_only != WANT_TRUE || !rule->any_tool));
}

static void
narrow_rules(struct trial *trial, const struct line *line)
{
	size_t kept = 0;

	trial->allows_for_free = trial_fallback(trial) != VERDICT_DENY;
	for (size_t i = 0; i < trial->rule_count; i++) {
		const struct rule *rule = trial->rules[i];

		if (!rule_applies(trial, rule, line))
			continue;
		trial->rules[kept++] = rule;
		trial->looks_at_paths |= rule_looks_at_paths(rule);
		trial->looks_at_reading |= rule->read_only == WANT_TRUE;
		trial->allows_for_free |= rule->action == VERDICT_ALLOW;
	}
	trial->rule_count = kept;
	trial->allows_for_free &= !line->sealed;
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

/* Told without parsing, so it errs towards yes. */
static bool
has_expansions(const struct line *line)
{
	return strpbrk(line->text, "$`*?[") != NULL;
}

static struct path *
resolve_argument(struct trial *trial, const char *text)
{
	const char *expanded = path_expand_home(trial, text);
	struct place root = { .path = trial->question.root != NULL ? trial->question.root : "." };

	return paths_resolve(
	    trial, expanded != NULL ? &root : NULL, expanded != NULL ? expanded : text);
}

/* Those of the call's own arguments, in order. */
static struct path *
paths_of_call(struct trial *trial, bool with_directory)
{
	const struct tool *tool = trial->question.tool;
	struct path *paths = NULL, **end = &paths;

	for (const struct param *param = tool != NULL ? tool->params : NULL;
	     param != NULL && param->name != NULL; param++) {
		const json_t *value = json_object_get(trial->question.arguments, param->name);

		if (!json_is_string(value) ||
		    (param->kind != PARAM_PATH &&
			(param->kind != PARAM_DIRECTORY || !with_directory)))
			continue;
		*end = resolve_argument(trial, json_string_value(value));
		end = &(*end)->next;
	}
	return paths;
}

/* A tool that runs no command after all may read a file that its arguments do not name. */
static struct path *
with_file_read(struct trial *trial, const struct line *line, struct path *paths)
{
	if (line->is_argument || line->text != NULL)
		return paths;

	json_t *file = trial_fact(trial, FACT_FILE);
	trial_rely(trial, FACT_FILE, NULL, file != NULL ? json_incref(file) : json_null());
	if (!json_is_string(file))
		return paths;

	struct path *path = resolve_argument(trial, json_string_value(file));
	path->next = paths;
	return path;
}

static const char *
identity_of_call(struct trial *trial, const struct part *part, const struct path *paths)
{
	for (const struct path *path = paths; path != NULL; path = path->next)
		if (path->real == NULL)
			return NULL;
	if (paths != NULL)
		return identity_of_paths(trial, paths);
	if (trial->question.tool == NULL && (part->rule == NULL || part->rule->argument_count == 0))
		return trial->question.tool_name;
	return identity_of_arguments(trial);
}

/* A call without a shell line; or, with `floor`, the paths that one with a line also has. */
static void
judge_call(struct trial *trial, const struct line *line, enum verdict floor)
{
	const struct tool *tool = trial->question.tool;
	struct path *paths = with_file_read(trial, line, paths_of_call(trial, line->text == NULL));
	struct claim claim = { .span = span_of_text(identity_of_paths(trial, paths)),
		.paths = paths,
		.neutral = line->text != NULL,
		.reads_only = tool != NULL &&
		    (!(tool->traits & TOOL_CHANGES) || (!line->is_argument && line->text == NULL)),
		.unpredictable = true };
	struct part *part = NULL;

	if (line->text != NULL && paths == NULL)
		return;
	claim_settle(trial, &claim, &part, floor);
	if (part != NULL && part->verdict == VERDICT_CONFIRM)
		part->identity = identity_of_call(trial, part, paths);
}

/* No rule looks into the line, so the fallback decides alone. */
static void
judge_unparsed(struct trial *trial, const struct line *line)
{
	struct claim claim = { .span = span_of_line(line), .unpredictable = true };
	struct part *part = NULL;

	claim_settle(trial, &claim, &part, VERDICT_ALLOW);
	if (part->verdict != VERDICT_CONFIRM || has_expansions(line))
		return;

	struct place place = place_of_call(trial);
	const struct path *folder = paths_resolve(trial, &place, ".");
	if (folder->real != NULL)
		part->identity = arena_printf(
		    &trial->arena, "%s # in %s", identity_of_arguments(trial), folder->name);
	if (line->length > 0 &&
	    strspn(line->text, LOWER UPPER DIGITS " _-+@%:,./") == line->length &&
	    json_object_size(argument_of(&trial->question, PARAM_ENV)) == 0)
		part->words = line->text;
}

/* A working directory amounts to a cd that has succeeded. */
static void
judge_directory(struct trial *trial, const char *text, struct state *state)
{
	struct word *words[] = { syntax_word(&trial->arena, "cd", true),
		syntax_word(&trial->arena, text, true) };
	struct path *path = resolve_argument(trial, text);
	struct claim claim = { .span = span_of_text(arena_printf(&trial->arena, "cd %s", text)),
		.words = words,
		.count = COUNT_OF(words),
		.paths = path,
		.place = state->places[0],
		.neutral = true,
		.reads_only = true };
	struct part *part = NULL;

	claim_settle(trial, &claim, &part, VERDICT_ALLOW);
	state_move(state, (struct place){ .path = path->real });
}

/* An environment amounts to assignments before every command. */
static void
judge_environment(struct trial *trial, const struct line *line, const json_t *environment,
    const struct state *state, struct setting *setting)
{
	struct claim claim = {
		.place = state->places[0], .setting = setting, .neutral = true, .reads_only = true
	};
	struct buf text = { 0 };
	struct part *part = NULL;
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)environment, name, value) {
		effects_export(trial, &claim, name, json_string_value(value));
		buf_puts(&text, text.length > 0 ? " " : "");
		text_shell_quote(&text, name);
		buf_putc(&text, '=');
		text_shell_quote(&text, json_is_string(value) ? json_string_value(value) : "");
		setting->unknown |= !json_is_string(value);
	}
	claim.span = setting->lead = span_of_text(arena_take(&trial->arena, &text));
	claim.unpredictable = has_expansions(line);
	claim_settle(trial, &claim, &part, VERDICT_ALLOW);
	/* It was approved for this line, and not for every line that needs no approval. */
	if (part->identity != NULL)
		part->identity =
		    arena_printf(&trial->arena, "%s, for: %s", part->identity, line->text);
}

/* Without a shell the line is one command of literal words, and nothing in it is a built-in. */
static void
judge_words(struct walker *w, const struct line *line, struct scope *scope, struct outcome *io)
{
	struct trial *trial = w->trial;
	struct claim claim = {
		.span = span_of_line(line), .place = io->ok.places[0], .setting = scope->setting
	};
	struct script *script = syntax_check(&trial->arena, line->text, line->length);
	struct part *part = NULL;
	struct error err;
	char **words = script->error == NULL ? shell_words_split(line->text, &err) : NULL;

	if (script->error == NULL && words == NULL)
		script->error = arena_copy(&trial->arena, err.message, strlen(err.message));
	walk_script(w, script, &claim.span, scope, io, &part);
	while (words != NULL && words[claim.count] != NULL)
		claim.count++;
	claim.words = ARENA_ARRAY(&trial->arena, struct word *, claim.count);
	for (size_t i = 0; i < claim.count; i++)
		claim.words[i] = syntax_word(
		    &trial->arena, arena_copy(&trial->arena, words[i], strlen(words[i])), true);
	shell_words_free(words);
	scope->outside_shell = true;
	if (claim.count > 0)
		invoke_words(w, &claim, scope, io);
}

static void
judge_line(struct trial *trial, const struct line *line)
{
	const struct policy_question *question = &trial->question;
	const json_t *environment = argument_of(question, PARAM_ENV);
	const char *directory = json_string_value(argument_of(question, PARAM_DIRECTORY));
	struct walker walker = { .trial = trial };
	struct setting setting = { 0 };
	struct scope scope = { .setting = &setting };
	struct outcome io = { 0 };
	struct span span = span_of_line(line);
	struct part *part = NULL;

	state_move(&io.ok, place_of_call(trial));
	if (directory != NULL)
		judge_directory(trial, directory, &io.ok);
	if (json_object_size(environment) > 0)
		judge_environment(trial, line, environment, &io.ok, &setting);
	judge_call(trial, line, VERDICT_CONFIRM);
	if (json_is_false(argument_of(question, PARAM_USE_SHELL)))
		judge_words(&walker, line, &scope, &io);
	else
		walk_script(&walker, syntax_parse(&trial->arena, line->text, line->length, NULL, 0),
		    &span, &scope, &io, &part);
	if (trial->part_count == 0 && !trial->allows_for_free)
		judge_unparsed(trial, line);
}

static bool
is_unsandboxed(struct trial *trial)
{
	const struct policy_question *question = &trial->question;

	if (has_param(question, PARAM_TERMINAL) &&
	    (has_param(question, PARAM_SHELL) || has_param(question, PARAM_KEYS))) {
		bool sandboxed = !json_is_false(trial_fact(trial, FACT_SANDBOX));

		trial_rely(trial, FACT_SANDBOX, NULL, json_boolean(sandboxed));
		return !sandboxed;
	}
	return has_param(question, PARAM_SHELL) &&
	    json_is_false(argument_of(question, PARAM_SANDBOX));
}

static void
raise_unsandboxed(struct trial *trial, const struct line *line)
{
	static const char reason[] = "it runs outside the sandbox";

	if (trial->part_count == 0)
		trial_add_part(trial, span_of_line(line), VERDICT_CONFIRM, reason);
	for (struct part *part = trial->parts; part != NULL; part = part->next) {
		if (part->verdict == VERDICT_ALLOW) {
			part->verdict = VERDICT_CONFIRM;
			part->rule = NULL;
		}
		if (part->verdict == VERDICT_CONFIRM)
			part->reason = part->rule == NULL
			    ? reason
			    : arena_printf(&trial->arena, "%s; and %s", part->reason, reason);
		part->identity = part->words = NULL;
	}
}

/* A server or a skill is remembered as a whole. */
static void
seal(struct trial *trial, const struct line *line)
{
	const char *identity = identity_of_arguments(trial);

	if (!line->is_argument && line->text != NULL)
		identity = arena_printf(&trial->arena, "%s runs %s", identity, line->text);
	for (struct part *part = trial->parts; part != NULL; part = part->next) {
		part->identity = identity;
		part->words = NULL;
		if (!line->is_argument)
			part->span.start = part->span.end = 0;
	}
}

void
call_judge(struct trial *trial, const struct policy *policy, const struct policy_question *question,
    const struct rule *example_of)
{
	*trial = (struct trial){ .policy = policy,
		.question = *question,
		.facts = xcheck(json_object()),
		.fuel = TRIAL_FUEL,
		.identity_fuel = IDENTITY_FUEL };
	select_rules(trial, example_of);
	if (question->tool_name == NULL)
		trial->question.tool_name = "";

	struct line line = line_of(trial);
	narrow_rules(trial, &line);
	if (line.text == NULL)
		judge_call(trial, &line, VERDICT_ALLOW);
	else if (trial->rule_count == 0)
		judge_unparsed(trial, &line);
	else
		judge_line(trial, &line);
	if (line.sealed)
		seal(trial, &line);
	if (is_unsandboxed(trial))
		raise_unsandboxed(trial, &line);
	if (trial_gave_up(trial)) {
		trial->parts = trial->last_part = NULL;
		trial->part_count = 0;
		trial_add_part(trial,
		    line.text != NULL ? span_of_line(&line)
				      : span_of_text(trial->question.tool_name),
		    VERDICT_DENY,
		    trial->budget.spent
			? "a regex of the policy took too long on this call; send a shorter one, or have the rule simplified"
			: "the line is too involved to judge; send it in smaller pieces");
	}
}
