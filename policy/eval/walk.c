#include "policy/eval/walk.h"

#include "policy/eval/parts.h"
#include "policy/eval/variables.h"
#include "policy/shell/braces.h"
#include "policy/shell/names.h"

static enum verdict
compound_min_verdict(const struct scope *scope)
{
	return scope->speculative ? VERDICT_DENY : VERDICT_CONFIRM;
}

/* A compound command is a part only if something about itself asks. */
static struct findings
compound_findings(
    const struct command *command, const struct scope *scope, const struct shell_state *state)
{
	return (struct findings){ .span = command->span,
		.dir = state->dirs[0],
		.enclosing = scope->enclosing,
		.neutral = true,
		.reads_only = true };
}

static void
record_head(
    struct walker *w, struct command *command, const struct scope *scope, struct findings *findings)
{
	findings->unpredictable = true;
	if (findings->ask_reason != NULL || findings->paths != NULL)
		parts_judge(w->eval, findings, &command->part, compound_min_verdict(scope));
}

/* Walks a command whose changes to the shell do not last. */
static void
walk_subshell(struct walker *w, struct command *command, const struct scope *scope,
    const struct shell_state *state)
{
	struct outcome discarded;
	struct shell_state *jumps = w->jumps, *aborts = w->aborts;

	discarded.ok = *state;
	w->jumps = w->aborts = NULL;
	walk_command(w, command, scope, &discarded);
	w->jumps = jumps;
	w->aborts = aborts;
}

/* `aborts` is for a whole script: after an error in an expansion, bash goes on at the next line. */
static void
walk_list(struct walker *w, struct command *list, const struct scope *scope, struct outcome *io,
    struct shell_state *aborts)
{
	io->failed.dir_count = 0;
	for (struct command *item = list->children; item != NULL; item = item->next) {
		struct shell_state skipped = item->separator == SEPARATOR_AND ? io->failed : io->ok;

		if (item->separator == SEPARATOR_OR)
			io->ok = io->failed;
		else if (item->separator != SEPARATOR_AND)
			shell_state_join(&io->ok, &io->failed);
		if (item->separator == SEPARATOR_NEWLINE && aborts != NULL) {
			shell_state_join(&io->ok, aborts);
			aborts->dir_count = 0;
		}
		walk_command(w, item, scope, io);
		if (item->separator == SEPARATOR_AND)
			shell_state_join(&io->failed, &skipped);
		else if (item->separator == SEPARATOR_OR)
			shell_state_join(&io->ok, &skipped);
	}
	if (list->children == NULL)
		io->failed = io->ok;
}

static void
walk_pipeline(struct walker *w, struct command *pipeline, const struct scope *scope,
    const struct shell_state *state)
{
	struct enclosing piped = {
		.outer = scope->enclosing, .prefix = pipeline->span, .here_texts_end = w->here_texts
	};
	size_t unknown_before = w->unknown_words;

	for (struct command *stage = pipeline->children; stage != NULL; stage = stage->next) {
		struct scope inner = *scope;

		inner.captured |= stage->next != NULL;
		if (stage != pipeline->children) {
			piped.prefix.length = (size_t)(stage->span.text - pipeline->span.text);
			while (piped.prefix.text[piped.prefix.length - 1] == ' ')
				piped.prefix.length--;
			piped.here_texts = w->here_texts;
			piped.unknown = w->unknown_words != unknown_before;
			inner.enclosing = &piped;
		}
		walk_subshell(w, stage, &inner, state);
		piped.piped_from = stage;
	}
}

static void
walk_if(struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	struct outcome step;
	struct shell_state untaken = io->ok;

	io->ok.dir_count = io->failed.dir_count = 0;
	for (struct command *child = command->children; child != NULL; child = child->next) {
		step.ok = untaken;
		untaken.dir_count = 0;
		if (child->next != NULL) {
			walk_command(w, child, scope, &step);
			untaken = step.failed;
			child = child->next;
		}
		walk_command(w, child, scope, &step);
		shell_state_join(&io->ok, &step.ok);
		shell_state_join(&io->failed, &step.failed);
	}
	shell_state_join(&io->ok, &untaken);
}

static void
walk_case(struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	struct findings findings = compound_findings(command, scope, &io->ok);
	struct outcome branch;

	/* A branch may fall through to the next, and so to later patterns. */
	for (const struct word *word = command->words->next; word != NULL; word = word->next)
		if (word->effects != NULL)
			io->ok = (struct shell_state){ .dir_count = 1 };
	for (const struct word *word = command->words; word != NULL; word = word->next)
		substitutions_apply(w, word, scope, &io->ok, &findings);
	record_head(w, command, scope, &findings);
	for (struct command *child = command->children; child != NULL; child = child->next) {
		branch.ok = io->ok;
		walk_command(w, child, scope, &branch);
		outcome_merge(&branch);
		shell_state_join(&io->ok, &branch.ok);
	}
}

/* What a for loop's variable is set to. */
struct loop_values {
	struct variable *items;
	size_t count;
};

static struct loop_values
values_of(struct walker *w, const struct command *loop, const struct shell_state *state)
{
	struct eval *eval = w->eval;
	struct args args = { 0 };
	size_t index = 0;

	for (const struct word *word = loop->words; word != NULL; word = word->next)
		expand_word(eval, state, word, index++, &args);

	struct loop_values values = { ARENA_ARRAY(&eval->arena, struct variable, args.count + 1),
		args.count };
	bool follows = eval->looks_at_paths && !loop->unlisted && args.count > 0,
	     numeric = !loop->unlisted;
	for (size_t i = 0; i < args.count; i++) {
		const struct arg *arg = &args.items[i];

		values.items[i] = (struct variable){ .name = loop->name,
			.value = arg->glob != NULL ? arg->glob : arg->text,
			.numeric = arg->text != NULL ? is_integer(arg->text) && !arg->matched
						     : braces_are_numbers(arg->word),
			.is_glob = arg->glob != NULL };
		follows &= arg->text != NULL;
		numeric &= values.items[i].numeric;
	}
	if (!follows) {
		values.items[0] = (struct variable){ .name = loop->name, .numeric = numeric };
		values.count = 1;
	}
	return values;
}

/* One iteration, from io->ok. Every state that it may leave is joined into `after`. */
static void
walk_iteration(struct walker *w, struct command *loop, const struct scope *scope,
    struct findings *findings, struct outcome *io, struct shell_state *after)
{
	if (loop->kind == COMMAND_ARITHMETIC_FOR)
		substitutions_apply(w, loop->words->next, scope, &io->ok, findings);
	for (struct command *child = loop->children; child != NULL; child = child->next) {
		walk_command(w, child, scope, io);
		outcome_merge(io);
		shell_state_join(after, &io->ok);
	}
	if (loop->kind == COMMAND_ARITHMETIC_FOR) {
		shell_state_join(&io->ok, w->jumps);
		substitutions_apply(w, loop->words->next->next, scope, &io->ok, findings);
		shell_state_join(after, &io->ok);
	}
}

/* Iterates to a fixed point. That ends, because joining states only ever loses detail. */
static void
walk_loop(struct walker *w, struct command *loop, const struct scope *scope, struct outcome *io)
{
	struct findings findings = compound_findings(loop, scope, &io->ok);
	struct shell_state jumps = { 0 }, *outer_jumps = w->jumps, after;
	struct loop_values values = { .count = 1 };
	struct outcome iteration;

	for (const struct word *word = loop->words; word != NULL;
	     word = loop->kind == COMMAND_FOR ? word->next : NULL)
		substitutions_apply(w, word, scope, &io->ok, &findings);
	if (loop->kind == COMMAND_FOR) {
		values = values_of(w, loop, &io->ok);
		for (const struct word *word = loop->words; word != NULL; word = word->next)
			findings_add_listing(w->eval, &findings, &io->ok, word);
		shell_state_forget(&io->ok, loop->name);
	}
	w->jumps = &jumps;
	do {
		after = io->ok;
		for (size_t i = 0; i < values.count; i++) {
			bool exhausted = w->eval->budget < 0;

			if (exhausted)
				after = io->ok = (struct shell_state){ .dir_count = 1 };
			iteration.ok = io->ok;
			if (values.items != NULL)
				variables_assign(w->eval, &iteration.ok, &findings,
				    exhausted ? (struct variable){ .name = loop->name }
					      : values.items[i]);
			walk_iteration(w, loop, scope, &findings, &iteration, &after);
			if (exhausted)
				break;
		}
		shell_state_join(&after, &jumps);
	} while (shell_state_join(&io->ok, &after));
	w->jumps = outer_jumps;
	if (outer_jumps != NULL)
		shell_state_join(outer_jumps, &jumps);
	record_head(w, loop, scope, &findings);
}

static void
walk_deferred(struct walker *w, struct command *command, const struct scope *scope,
    const struct shell_state *state)
{
	struct findings findings = compound_findings(command, scope, state);
	struct shell_state later = *state;

	findings_ask_if_unbounded(w->eval, &findings,
	    command->kind == COMMAND_FUNCTION ? "a function can take the place of any later command"
					      : "a coprocess keeps running, and sets variables");
	record_head(w, command, scope, &findings);
	later.variable_count = 0;
	walk_subshell(w, command->children, scope, &later);
}

static void
walk_timed(struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	struct findings findings = compound_findings(command, scope, &io->ok);

	findings.span = command->words->span;
	findings.words = &command->words;
	findings.count = 1;
	parts_judge(w->eval, &findings, &command->part, compound_min_verdict(scope));
	walk_command(w, command->children, scope, io);
}

static void
walk_compound(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	switch (command->kind) {
	case COMMAND_LIST:
		walk_list(w, command, scope, io, NULL);
		return;
	case COMMAND_TIME:
		walk_timed(w, command, scope, io);
		return;
	case COMMAND_IF:
		walk_if(w, command, scope, io);
		if (io->failed.dir_count == 0)
			io->failed = io->ok;
		return;
	case COMMAND_NOT:
		walk_command(w, command->children, scope, io);
		outcome_merge(io);
		return;
	case COMMAND_PIPELINE:
		walk_pipeline(w, command, scope, &io->ok);
		break;
	case COMMAND_SUBSHELL:
		walk_subshell(w, command->children, scope, &io->ok);
		break;
	case COMMAND_CASE:
		walk_case(w, command, scope, io);
		break;
	case COMMAND_FUNCTION:
	case COMMAND_COPROCESS:
		walk_deferred(w, command, scope, &io->ok);
		break;
	default:
		walk_loop(w, command, scope, io);
	}
	io->failed = io->ok;
}

static void
walk_redirected(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	struct enclosing enclosing = { .outer = scope->enclosing, .command = command };
	struct findings base = compound_findings(command, scope, &io->ok);
	struct scope inner = *scope;

	redirects_apply(w, command, &inner, &io->ok, &base);
	base.enclosing = inner.enclosing = &enclosing;

	struct shell_state before = io->ok;
	for (size_t i = 0; i < before.dir_count; i++) {
		struct shell_state here = before;
		struct findings findings = base;

		shell_state_chdir(&here, findings.dir = before.dirs[i]);
		redirects_judge(w, command, &here, &findings);
		/* The output depends on everything inside, which no grant key holds. */
		findings.unpredictable = true;
		parts_judge(w->eval, &findings, &command->part, compound_min_verdict(scope));
	}
	walk_compound(w, command, &inner, io);
	/* If a redirection fails, nothing inside runs. */
	shell_state_join(&io->failed, &before);
}

void
walk_command(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	enum command_kind kind = command->kind;
	struct scope inner = *scope;

	if ((w->eval->budget -= 4) < 0)
		io->ok = (struct shell_state){ .dir_count = 1 };
	if (kind == COMMAND_SIMPLE || kind == COMMAND_TEST || kind == COMMAND_ARITHMETIC) {
		command_judge(w, command, scope, io);
		return;
	}
	inner.depth += kind != COMMAND_LIST && kind != COMMAND_PIPELINE && kind != COMMAND_NOT;
	if (w->aborts != NULL &&
	    (kind == COMMAND_FOR || kind == COMMAND_ARITHMETIC_FOR || kind == COMMAND_CASE ||
		command->redirects != NULL))
		shell_state_join(w->aborts, &io->ok);
	if (command->redirects != NULL)
		walk_redirected(w, command, &inner, io);
	else
		walk_compound(w, command, &inner, io);
}

void
walk_script(struct walker *w, const struct script *script, const struct span *span,
    const struct scope *scope, struct outcome *io, struct part **part)
{
	struct shell_state aborts = { 0 }, *outer_aborts = w->aborts;

	if (*part == NULL && !scope->speculative && script->error != NULL)
		*part = eval_add_part(w->eval, *span, VERDICT_DENY, script->error);
	if (*part == NULL && script->deceptive)
		*part = eval_add_part(w->eval, *span, VERDICT_CONFIRM,
		    "the line holds invisible characters, which can make it look like something else");
	io->failed = io->ok;
	if (script->error != NULL)
		return;
	w->aborts = &aborts;
	walk_list(w, script->commands, scope, io, &aborts);
	w->aborts = outer_aborts;
	shell_state_join(&io->failed, &aborts);
}
