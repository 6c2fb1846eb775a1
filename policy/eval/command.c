/* A simple command: its assignments, its program, and the commands that this runs in turn. */
#include "lib/text.h"
#include "policy/eval/builtins.h"
#include "policy/eval/match.h"
#include "policy/eval/variables.h"
#include "policy/eval/walk.h"
#include "policy/programs/find.h"
#include "policy/programs/table.h"
#include "policy/programs/wrappers.h"
#include "policy/shell/names.h"

static void
settle(struct walker *w, const struct claim *claim, const struct scope *scope, struct part **part)
{
	claim_settle(w->trial, claim, part, scope->speculative ? VERDICT_DENY : VERDICT_ALLOW);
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
with_placeholder(struct trial *trial, const struct word *word, size_t known)
{
	struct word *copy = ARENA_NEW(&trial->arena, struct word);
	struct segment *segments = ARENA_ARRAY(&trial->arena, struct segment, 2);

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

/* Judges words[from] up to words[to] of a wrapper as a command of its own. */
static void
invoke_inner(struct walker *w, const struct claim *outer, size_t from, size_t to,
    const struct wrapping *wrapping, const struct scope *scope, struct outcome *io)
{
	struct trial *trial = w->trial;
	struct claim claim = { .words = ARENA_ARRAY(&trial->arena, struct word *, to - from + 2),
		.span = from < to ? span_of_words(outer->words + from, to - from) : outer->span,
		.place = io->ok.places[0],
		.setting = scope->setting,
		.beyond_prefix = outer->beyond_prefix };

	if (claim.span.end == 0)
		claim.span = outer->span;
	if (from == to) {
		struct word_notes *notes = outer->words[0]->notes;
		if (notes->implied == NULL)
			notes->implied = syntax_word(&trial->arena, "echo", true);
		claim.words[claim.count++] = notes->implied;
	}
	for (size_t i = from; i < to; i++) {
		struct word *word = outer->words[i];
		const char *found = wrapping->placeholder != NULL
		    ? strstr(word->text, wrapping->placeholder)
		    : NULL;

		/* A variable's value may hold the placeholder too. */
		if (found != NULL || (wrapping->placeholder != NULL && !word->literal))
			word = with_placeholder(
			    trial, word, found != NULL ? (size_t)(found - word->text) : 0);
		claim.words[claim.count++] = word;
	}
	if (wrapping->appends_arguments)
		claim.words[claim.count++] = syntax_word(&trial->arena, "…", false);
	trial->fuel -= 4 * (long)claim.count;
	invoke_words(w, &claim, scope, io);
}

/* The line that sh -c or eval is given. It is parsed once, however often it is visited. */
static const struct script *
script_of(
    struct trial *trial, struct claim *claim, const struct wrapping *wrapping, struct scope *scope)
{
	struct word **words = claim->words + wrapping->inner;
	struct word_notes *notes = words[0]->notes;
	struct buf line = { 0 };

	for (size_t i = 0; i < wrapping->line_words; i++) {
		if (!words[i]->literal || words[i]->has_tilde) {
			claim_raise(claim, "the command that it runs is not known until then");
			claim->unpredictable = scope->speculative = true;
		}
		if (notes->script == NULL)
			buf_printf(&line, i > 0 ? " %s" : "%s", words[i]->text);
	}
	if (notes->script == NULL) {
		struct span *within = ARENA_NEW(&trial->arena, struct span);
		size_t length = line.length;

		*within = span_of_words(words, wrapping->line_words);
		*within = within->end != 0 ? *within : claim->span;
		trial->fuel -= 2 * (long)length;
		const char *text = arena_take(&trial->arena, &line);
		notes->script = syntax_parse(&trial->arena, text, length, within, scope->depth);
	}
	if (wrapping->plain_sh && notes->script->needs_bash)
		claim_raise(claim, "sh may read this line differently from bash; use bash -c");
	return notes->script;
}

static void
export_words(
    struct walker *w, struct claim *claim, const struct wrapping *wrapping, struct setting *setting)
{
	struct buf text = { 0 };

	for (size_t i = wrapping->assignments; i < wrapping->inner; i++) {
		const struct word *word = claim->words[i];
		size_t length = strcspn(word->text, "=");

		effects_export(w->trial, claim, arena_copy(&w->trial->arena, word->text, length),
		    word->literal ? word->text + length + 1 : NULL);
		buf_puts(&text, i > wrapping->assignments ? " " : "");
		text_shell_quote(&text, word->text);
		setting->unknown |= !word->literal;
	}
	setting->lead.length = text.length;
	setting->lead.text = arena_take(&w->trial->arena, &text);
}

static void
invoke_wrapper(struct walker *w, struct claim *claim, const struct wrapping *wrapping,
    const struct scope *scope, struct outcome *io)
{
	struct setting setting = { .outer = scope->setting };
	struct scope inner = *scope;
	struct outcome apart = *io;
	struct outcome *target = wrapping->in_shell && !scope->outside_shell ? io : &apart;

	inner.depth++;
	inner.setting = &setting;
	inner.outside_shell = target != io && wrapping->line_words == 0;
	inner.bare_environment |= wrapping->drops_environment;
	export_words(w, claim, wrapping, &setting);

	const struct script *script =
	    wrapping->line_words > 0 ? script_of(w->trial, claim, wrapping, &inner) : NULL;
	claim->neutral = claim->reads_only = wrapping->transparent;
	if (!wrapping->transparent)
		programs_read(w->trial, claim, &io->ok);
	settle(w, claim, scope, &claim->words[0]->notes->part);

	if (script == NULL) {
		invoke_inner(w, claim, wrapping->inner, claim->count, wrapping, &inner, target);
	} else {
		if (target != io)
			target->ok.variable_count = 0;
		walk_script(w, script, &claim->span, &inner, target,
		    &claim->words[wrapping->inner]->notes->script_part);
	}
	if (inner.speculative && target == io)
		io->ok.variable_count = io->failed.variable_count = 0;
}

static void
invoke_found(struct walker *w, const struct claim *claim, const struct scope *scope,
    const struct state *state)
{
	const struct wrapping wrapping = { .placeholder = "{}" };
	struct scope inner = *scope;
	struct outcome apart;

	inner.depth++;
	inner.outside_shell = true;
	for (size_t start, end = 0; find_next_command(claim, &start, &end);) {
		apart.ok = *state;
		if (text_ends_with(claim->words[start - 1]->text, "dir"))
			state_move(&apart.ok, (struct place){ 0 });
		invoke_inner(w, claim, start, end, &wrapping, &inner, &apart);
	}
}

static void
invoke_program(struct walker *w, struct claim *claim, const struct scope *scope, struct outcome *io)
{
	const struct word *program = claim->words[0];
	const char *name = name_of_system_program(program->text),
		   *slash = strrchr(program->text, '/');

	if (!program->literal)
		claim_raise(claim, "the program is not known until it runs");
	programs_read(w->trial, claim, &io->ok);
	if (scope->bare_environment && text_equal(name, "git"))
		claim_doing(claim,
		    "without its usual environment, git may run programs that a repository names");
	for (size_t i = 1; i < claim->count && !scope->captured && text_equal(name, "echo"); i++)
		claim_mention(w->trial, claim, i);
	settle(w, claim, scope, &program->notes->part);
	if (strcmp(slash != NULL ? slash + 1 : program->text, "find") == 0)
		invoke_found(w, claim, scope, &io->ok);
	if (io->ok.variable_count > 0 &&
	    (!program->literal || builtins_may_assign(program->text) ||
		(text_equal(name, "printf") && claim->doing != NULL)))
		io->ok.variable_count = io->failed.variable_count = 0;
}

void
invoke_words(struct walker *w, struct claim *claim, const struct scope *scope, struct outcome *io)
{
	const struct word *program = claim->words[0];
	struct wrapping wrapping;

	io->failed = io->ok;
	if (trial_gave_up(w->trial))
		return;
	if (scope->depth > SYNTAX_MAX_DEPTH) {
		if (program->notes->part == NULL && !scope->speculative)
			program->notes->part = trial_add_part(w->trial, claim->span, VERDICT_DENY,
			    "the line is nested more than 16 deep");
		return;
	}
	if (program->literal && builtins_judge(w->trial, claim, false, w->jumps, io)) {
		settle(w, claim, scope, &program->notes->part);
		if (scope->outside_shell)
			io->ok = io->failed;
	} else if (program->literal && wrappers_unwrap(w->trial, claim, &wrapping)) {
		invoke_wrapper(w, claim, &wrapping, scope, io);
	} else {
		invoke_program(w, claim, scope, io);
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
    struct state *state, struct claim *claim)
{
	for (const struct assignment *a = command->assignments; a != NULL; a = a->next) {
		effects_apply(w, a->value, scope, state, claim);
		if (command->words != NULL) {
			state_forget(state, a->name);
			if (!is_for_read(command, a))
				effects_export(w->trial, claim, a->name,
				    a->value->literal && !a->partial ? a->value->text : NULL);
		} else if (a->partial || command->redirects != NULL) {
			effects_assign(
			    w->trial, state, claim, (struct variable){ .name = a->name });
		} else {
			effects_assign(w->trial, state, claim,
			    expand_value(w->trial, state, a->name, a->value));
		}
	}
}

/* Plain assignments cannot fail, which keeps their values known on later lines. */
static bool
may_abort(const struct command *command)
{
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
invoke_here(struct walker *w, struct command *command, struct claim *claim,
    const struct scope *scope, struct outcome *io)
{
	bool had_reason = claim->doing != NULL;

	redirects_judge(w, command, &io->ok, claim);
	io->failed = io->ok;
	if (command->kind != COMMAND_SIMPLE) {
		builtins_judge(w->trial, claim, true, w->jumps, io);
		settle(w, claim, scope, &command->part);
	} else if (claim->count > 0) {
		invoke_words(w, claim, scope, io);
	} else {
		/* With no program to speak for it, writing a file takes the fallback. */
		claim->neutral = had_reason || claim->doing == NULL;
		claim->reads_only = true;
		settle(w, claim, scope, &command->part);
	}
}

void
invoke_simple(
    struct walker *w, struct command *command, const struct scope *scope, struct outcome *io)
{
	struct setting setting = { .outer = scope->setting, .command = command };
	struct claim base = { .span = command->span, .setting = &setting };
	struct scope inner = *scope;
	struct state state = io->ok, before = io->ok;
	struct outcome here;

	for (const struct word *word = command->words; word != NULL; word = word->next)
		base.count++;
	base.words = ARENA_ARRAY(&w->trial->arena, struct word *, base.count);
	size_t count = 0;
	for (struct word *word = command->words; word != NULL; word = word->next)
		effects_apply(w, base.words[count++] = word, scope, &state, &base);
	apply_assignments(w, command, scope, &state, &base);
	redirects_apply(w, command, &inner, &state, &base);
	inner.setting = &setting;
	if (w->aborts != NULL && may_abort(command)) {
		state_join(w->aborts, &before);
		state_join(w->aborts, &state);
	}

	io->ok.place_count = io->failed.place_count = 0;
	for (size_t i = 0; i < state.place_count; i++) {
		struct claim claim = base;

		here.ok = state;
		state_move(&here.ok, claim.place = state.places[i]);
		w->trial->fuel -= i > 0 ? (long)command->span.length : 0;
		invoke_here(w, command, &claim, &inner, &here);
		state_join(&io->ok, &here.ok);
		state_join(&io->failed, &here.failed);
	}
	/* Next to a redirection, an expansion may be skipped or happen in another process. */
	if (command->redirects != NULL) {
		before.place_count = io->ok.place_count;
		memcpy(before.places, io->ok.places, sizeof(before.places));
		state_join(&io->ok, &before);
		state_join(&io->failed, &before);
	}
}
