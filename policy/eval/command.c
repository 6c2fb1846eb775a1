/* A simple command: its assignments, its program, and the commands that this runs in turn. */
#include "lib/text.h"
#include "policy/eval/builtins.h"
#include "policy/eval/parts.h"
#include "policy/eval/variables.h"
#include "policy/eval/walk.h"
#include "policy/programs/find.h"
#include "policy/programs/runners.h"
#include "policy/programs/table.h"
#include "policy/programs/wrappers.h"
#include "policy/shell/names.h"

static void
record(struct walker *w, const struct findings *findings, const struct scope *scope,
    struct part **part)
{
	parts_judge(w->eval, findings, part,
	    scope->speculative   ? VERDICT_DENY
		: scope->guessed ? VERDICT_CONFIRM
				 : VERDICT_ALLOW);
}

static struct span
span_of_words(struct word **words, size_t count)
{
	struct span span = words[0]->span;
	const struct span *last = &words[count - 1]->span;

	/* Words that were not parsed from a line have no place in it. */
	if (span.end != 0 && last->end != 0) {
		span.length = (size_t)(last->text - span.text) + last->length;
		span.end = last->end;
	}
	return span;
}

/* A copy of the word that stands for one argument, of which only the start is known. */
static struct word *
with_placeholder(struct eval *eval, const struct word *word, size_t known)
{
	struct word *copy = ARENA_NEW(&eval->arena, struct word);
	struct segment *segments = ARENA_ARRAY(&eval->arena, struct segment, 2);

	*copy = *word;
	copy->literal = false;
	copy->segments = segments;
	segments[0] = (struct segment){ .next = &segments[1],
		.quoted = true,
		.text = word->text,
		.length = word->literal ? known : 0 };
	segments[1] = (struct segment){ .kind = SEGMENT_OTHER,
		.quoted = word_is_single(word),
		.text = word->text,
		.length = 1 };
	return copy;
}

void
command_judge_inner(struct walker *w, const struct findings *outer, size_t from, size_t to,
    const struct wrapped_command *wrapped, const struct scope *scope, struct outcome *io)
{
	struct eval *eval = w->eval;
	struct findings findings = { .words =
					 ARENA_ARRAY(&eval->arena, struct word *, to - from + 2),
		.span = from < to ? span_of_words(outer->words + from, to - from) : outer->span,
		.dir = io->ok.dirs[0],
		.enclosing = scope->enclosing,
		.no_prefix_grant = outer->no_prefix_grant };

	if (findings.span.end == 0)
		findings.span = outer->span;
	if (from == to) {
		struct word_cache *cache = outer->words[0]->cache;
		if (cache->implied == NULL)
			cache->implied = ast_word(&eval->arena, "echo", true);
		findings.words[findings.count++] = cache->implied;
	}
	for (size_t i = from; i < to; i++) {
		struct word *word = outer->words[i];
		const char *found =
		    wrapped->placeholder != NULL ? strstr(word->text, wrapped->placeholder) : NULL;

		/* A variable's value may hold the placeholder too. */
		if (found != NULL || (wrapped->placeholder != NULL && !word->literal))
			word = with_placeholder(
			    eval, word, found != NULL ? (size_t)(found - word->text) : 0);
		findings.words[findings.count++] = word;
	}
	if (wrapped->appends_arguments)
		findings.words[findings.count++] = ast_word(&eval->arena, FROM_INPUT, false);
	eval->budget -= 4 * (long)findings.count;
	command_judge_words(w, &findings, scope, io);
}

/* The line that sh -c or eval is given. It is parsed once, however often it is visited. */
static const struct script *
script_of(struct eval *eval, struct findings *findings, const struct wrapped_command *wrapped,
    struct scope *scope)
{
	struct word **words = findings->words + wrapped->inner;
	struct word_cache *cache = words[0]->cache;
	struct buf line = { 0 };

	for (size_t i = 0; i < wrapped->line_words; i++) {
		if (!words[i]->literal || words[i]->has_tilde) {
			findings_ask_if_hidden(
			    eval, findings, "the command that it runs is not known until then");
			findings->unpredictable = scope->speculative = true;
		}
		if (cache->script == NULL)
			buf_printf(&line, i > 0 ? " %s" : "%s", words[i]->text);
	}
	if (cache->script == NULL) {
		struct span *within = ARENA_NEW(&eval->arena, struct span);
		size_t length = line.length;

		*within = span_of_words(words, wrapped->line_words);
		*within = within->end != 0 ? *within : findings->span;
		eval->budget -= 2 * (long)length;
		const char *text = arena_take(&eval->arena, &line);
		cache->script = ast_parse(&eval->arena, text, length, within, scope->depth);
	}
	if (wrapped->plain_sh && cache->script->needs_bash)
		findings_ask_if_hidden(
		    eval, findings, "sh may read this line differently from bash; use bash -c");
	return cache->script;
}

static void
export_words(struct walker *w, struct findings *findings, const struct wrapped_command *wrapped,
    struct enclosing *enclosing)
{
	struct buf text = { 0 };

	for (size_t i = wrapped->assignments; i < wrapped->inner; i++) {
		const struct word *word = findings->words[i];
		size_t length = strcspn(word->text, "=");

		variables_export(w->eval, findings, arena_copy(&w->eval->arena, word->text, length),
		    word->literal ? word->text + length + 1 : NULL);
		buf_puts(&text, i > wrapped->assignments ? " " : "");
		text_shell_quote(&text, word->text);
		enclosing->unknown |= !word->literal;
	}
	enclosing->prefix.length = text.length;
	enclosing->prefix.text = arena_take(&w->eval->arena, &text);
}

static void
judge_wrapper(struct walker *w, struct findings *findings, const struct wrapped_command *wrapped,
    const struct scope *scope, struct outcome *io)
{
	struct enclosing enclosing = { .outer = scope->enclosing };
	struct scope inner = *scope;
	struct outcome discarded = *io;
	struct outcome *target = wrapped->in_shell && !scope->outside_shell ? io : &discarded;

	inner.depth++;
	inner.enclosing = &enclosing;
	inner.outside_shell = target != io && wrapped->line_words == 0;
	inner.bare_environment |= wrapped->drops_environment;
	export_words(w, findings, wrapped, &enclosing);

	const struct script *script =
	    wrapped->line_words > 0 ? script_of(w->eval, findings, wrapped, &inner) : NULL;
	findings->neutral = findings->reads_only = wrapped->transparent;
	if (!wrapped->transparent)
		table_analyze(w->eval, findings, &io->ok);
	record(w, findings, scope, &findings->words[0]->cache->part);

	if (wrapped->changes_dir)
		shell_state_chdir(&discarded.ok, wrapped->dir);
	if (script == NULL) {
		command_judge_inner(
		    w, findings, wrapped->inner, findings->count, wrapped, &inner, target);
	} else {
		if (target != io)
			target->ok.variable_count = 0;
		walk_script(w, script, &findings->span, &inner, target,
		    &findings->words[wrapped->inner]->cache->script_part);
	}
	if (inner.speculative && target == io)
		io->ok.variable_count = io->failed.variable_count = 0;
}

static void
judge_find_commands(struct walker *w, const struct findings *findings, const struct scope *scope,
    const struct shell_state *state)
{
	const struct wrapped_command wrapped = { .placeholder = "{}" };
	struct scope inner = *scope;
	struct outcome discarded;

	inner.depth++;
	inner.outside_shell = true;
	for (size_t start, end = 0; find_next_command(findings, &start, &end);) {
		struct findings filled = *findings;

		find_fill_command(w->eval, &filled, start, end);
		discarded.ok = *state;
		if (text_ends_with(findings->words[start - 1]->text, "dir"))
			shell_state_chdir(&discarded.ok, (struct workdir){ 0 });
		command_judge_inner(w, &filled, start, end, &wrapped, &inner, &discarded);
	}
}

/* As in "$ROOT/bin/tool", which deny and confirm rules also see as tool. */
static bool
has_known_name(const struct word *program)
{
	bool known = false;

	for (const struct segment *s = program->segments; s != NULL; s = s->next)
		known =
		    s->kind == SEGMENT_TEXT && (known || memchr(s->text, '/', s->length) != NULL);
	return known && !program->has_glob && !program->has_braces;
}

/* No grant lets npm publish have the keys, since contained commands can rewrite its scripts. */
static void
note_projects_code(struct eval *eval, struct findings *findings)
{
	if (!eval_is_promoting(eval) || !runners_obey_project(findings) || !eval_can_contain(eval))
		return;
	findings->unpredictable = findings->no_prefix_grant = true;
}

/* As in set -euo pipefail and exit 1, which only decide where a line stops. */
static bool
only_stops_line(const struct findings *findings)
{
	bool is_set = text_equal(findings->words[0]->text, "set");

	if (is_set ? findings->count == 1 : !text_equal(findings->words[0]->text, "exit"))
		return false;
	for (size_t i = 1; i < findings->count; i++) {
		const char *text = findings->words[i]->text;

		if (!is_set) {
			if (!is_integer(text))
				return false;
			continue;
		}
		if (!is_one_of(text[0], "-+") || text[1] == '\0')
			return false;

		const char *rest = text + 1 + strspn(text + 1, "eEux");
		if (*rest != '\0' &&
		    (!text_equal(rest, "o") || ++i == findings->count ||
			!name_in(
			    "errexit errtrace nounset pipefail xtrace", findings->words[i]->text)))
			return false;
	}
	return true;
}

static void
judge_program(
    struct walker *w, struct findings *findings, const struct scope *scope, struct outcome *io)
{
	const struct word *program = findings->words[0];
	const char *name = name_of_system_program(program->text);

	if (!program->literal)
		(has_known_name(program) ? findings_ask_if_unbounded : findings_ask_if_hidden)(
		    w->eval, findings, "the program is not known until it runs");
	table_analyze(w->eval, findings, &io->ok);
	note_projects_code(w->eval, findings);
	/* The first pass has judged it, and it gains nothing by another part's keys. */
	if (eval_is_promoting(w->eval) && !scope->outside_shell && only_stops_line(findings) &&
	    findings->targets == NULL && eval_can_contain(w->eval)) {
		findings->neutral = findings->reads_only = true;
		findings->paths = NULL;
	}
	/* Without HOME, a program may take its settings from the working directory. */
	if (scope->bare_environment) {
		findings->reads_service = false;
		findings->action = NULL;
		findings->knows_action = true;
	}
	if (scope->bare_environment && text_equal(name, "git"))
		findings_side_effect(findings,
		    "without its usual environment, git may run programs that a repository names");
	for (size_t i = 1; i < findings->count && !scope->captured && text_equal(name, "echo"); i++)
		findings_add_mention(w->eval, findings, i);
	record(w, findings, scope, &program->cache->part);
	guesses_judge(w, findings, scope, &io->ok);
	if (strcmp(name_after_slash(program->text), "find") == 0)
		judge_find_commands(w, findings, scope, &io->ok);
	if (!scope->outside_shell && builtins_follow_variables(w->eval, findings, io))
		return;
	if (io->ok.variable_count > 0 &&
	    (!program->literal || builtins_may_assign(program->text) ||
		(text_equal(name, "printf") && findings->side_effect != NULL)))
		io->ok.variable_count = io->failed.variable_count = 0;
}

/*
 * Contained commands can rewrite ./deploy.sh, so no grant lets it have the person's keys. Of a
 * program elsewhere that is not known, and the grant's card says so.
 */
static void
note_own_file(struct eval *eval, struct findings *findings)
{
	const struct word *program = findings->words[0];

	if (!eval_is_promoting(eval) || !program->literal ||
	    name_of_system_program(program->text) != NULL || !eval_can_contain(eval))
		return;
	findings->warning = arena_printf(&eval->arena,
	    "%s is a file that commands may have changed", eval_quote(eval, program->text));
	findings->runs_own_file = findings->no_prefix_grant = true;
	findings->unpredictable |=
	    !program->has_tilde && !paths_resolve(eval, &findings->dir, program->text)->outside;
}

/* Where any program may run contained, `g=git; $g push` is git push, and so needs its level. */
static const struct word *
resolve_program(struct eval *eval, struct findings *findings, const struct shell_state *state)
{
	const struct word *typed = findings->words[0];
	struct args values = { 0 };

	if (typed->literal || typed->has_glob || !eval->contains_anything)
		return typed;
	expand_word(eval, state, typed, 0, &values);
	if (values.count != 1 || values.items->text == NULL || values.items->glob != NULL ||
	    values.items->matched)
		return typed;
	findings_set_word(eval, findings, 0, values.items->text);
	return findings->words[0];
}

void
command_judge_words(
    struct walker *w, struct findings *findings, const struct scope *scope, struct outcome *io)
{
	const struct word *program = resolve_program(w->eval, findings, &io->ok);
	struct wrapped_command wrapped;

	io->failed = io->ok;
	if (eval_gave_up(w->eval))
		return;
	if (scope->depth > AST_MAX_DEPTH) {
		if (program->cache->part == NULL && !scope->speculative)
			program->cache->part = eval_add_part(w->eval, findings->span, VERDICT_DENY,
			    "the line is nested more than 16 deep");
		return;
	}
	note_own_file(w->eval, findings);
	if (program->literal && builtins_judge(w->eval, findings, false, w->jumps, io)) {
		record(w, findings, scope, &program->cache->part);
		if (scope->outside_shell)
			io->ok = io->failed;
	} else if (program->literal && wrappers_unwrap(w->eval, findings, &wrapped)) {
		judge_wrapper(w, findings, &wrapped, scope, io);
	} else {
		judge_program(w, findings, scope, io);
	}
}

/* IFS= read only tells read how to split. */
static bool
is_for_read(const struct command *command, const struct assignment *assignment)
{
	return strcmp(assignment->name, "IFS") == 0 && command->words->literal &&
	    strcmp(command->words->text, "read") == 0;
}

static void
apply_assignments(struct walker *w, const struct command *command, const struct scope *scope,
    struct shell_state *state, struct findings *findings)
{
	for (const struct assignment *a = command->assignments; a != NULL; a = a->next) {
		substitutions_apply(w, a->value, scope, state, findings);
		if (command->words != NULL) {
			shell_state_forget(state, a->name);
			if (!is_for_read(command, a))
				variables_export(w->eval, findings, a->name,
				    a->value->literal && !a->partial ? a->value->text : NULL);
		} else if (a->partial || command->redirects != NULL) {
			variables_assign(
			    w->eval, state, findings, (struct variable){ .name = a->name });
		} else {
			variables_assign(w->eval, state, findings,
			    expand_value(w->eval, state, a->name, a->value));
		}
	}
}

/* Plain assignments cannot fail, which keeps their values known on later lines. */
static bool
may_abort(const struct eval *eval, const struct command *command)
{
	/* Where a script could do as much, tmp=$(mktemp -d) and OUT=dist count as plain. */
	if (eval->contains_anything && command->words == NULL && command->redirects == NULL)
		return false;
	for (const struct assignment *a = command->assignments; a != NULL; a = a->next) {
		if (a->partial || strpbrk(a->name, UPPER) != NULL)
			return true;
		for (const struct segment *s = a->value->segments; s != NULL; s = s->next)
			if (s->kind != SEGMENT_TEXT && s->kind != SEGMENT_VARIABLE)
				return true;
	}
	return command->words != NULL || command->redirects != NULL;
}

static void
judge_in_dir(struct walker *w, struct command *command, struct findings *findings,
    const struct scope *scope, struct outcome *io)
{
	bool had_effect = findings->side_effect != NULL;

	redirects_judge(w, command, &io->ok, findings);
	io->failed = io->ok;
	if (command->kind != COMMAND_SIMPLE) {
		builtins_judge(w->eval, findings, true, w->jumps, io);
		record(w, findings, scope, &command->part);
	} else if (findings->count > 0) {
		command_judge_words(w, findings, scope, io);
	} else {
		/* With no program to speak for it, writing a file takes the fallback. */
		findings->neutral = had_effect || findings->side_effect == NULL;
		findings->reads_only = true;
		record(w, findings, scope, &command->part);
	}
}

void
command_judge(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	struct enclosing enclosing = { .outer = scope->enclosing, .command = command };
	struct findings base = { .span = command->span, .enclosing = &enclosing };
	struct scope inner = *scope;
	struct shell_state state = io->ok, before = io->ok;
	struct outcome here;

	for (const struct word *word = command->words; word != NULL; word = word->next)
		base.count++;
	base.words = ARENA_ARRAY(&w->eval->arena, struct word *, base.count);
	size_t count = 0;
	for (struct word *word = command->words; word != NULL; word = word->next)
		substitutions_apply(w, base.words[count++] = word, scope, &state, &base);
	apply_assignments(w, command, scope, &state, &base);
	redirects_apply(w, command, &inner, &state, &base);
	inner.enclosing = &enclosing;
	if (w->aborts != NULL && may_abort(w->eval, command)) {
		shell_state_join(w->aborts, &before);
		shell_state_join(w->aborts, &state);
	}

	io->ok.dir_count = io->failed.dir_count = 0;
	for (size_t i = 0; i < state.dir_count; i++) {
		struct findings findings = base;

		here.ok = state;
		shell_state_chdir(&here.ok, findings.dir = state.dirs[i]);
		w->eval->budget -= i > 0 ? (long)command->span.length : 0;
		judge_in_dir(w, command, &findings, &inner, &here);
		shell_state_join(&io->ok, &here.ok);
		shell_state_join(&io->failed, &here.failed);
	}
	/* Next to a redirection, an expansion may be skipped or happen in another process. */
	if (command->redirects != NULL) {
		before.dir_count = io->ok.dir_count;
		memcpy(before.dirs, io->ok.dirs, sizeof(before.dirs));
		shell_state_join(&io->ok, &before);
		shell_state_join(&io->failed, &before);
	}
}
