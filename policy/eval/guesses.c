/* Commands that a program probably runs. They become parts only if a rule asks or denies. */
#include "lib/text.h"
#include "policy/eval/walk.h"
#include "policy/programs/wrappers.h"
#include "policy/shell/names.h"
#include "policy/shell/runner_guess.h"

/* `holder` keeps the parsed line from one visit to the next. */
static void
judge_text(struct walker *w, const struct findings *findings, const struct word *holder,
    const char *text, const struct scope *scope, const struct shell_state *state)
{
	struct eval *eval = w->eval;
	struct word_cache *cache = holder->cache;
	struct outcome discarded = { .ok = *state };
	struct scope inner = *scope;

	if (cache->script == NULL) {
		struct span *within = ARENA_NEW(&eval->arena, struct span);

		*within = findings->span;
		eval->budget -= 2 * (long)strlen(text);
		cache->script = ast_parse(&eval->arena, text, strlen(text), within, scope->depth);
	}
	/* The input was the shell's, and is not read again by the shells that this starts. */
	inner.enclosing = &(struct enclosing){ .unknown = true };
	inner.outside_shell = false;
	if (cache->script->error == NULL)
		walk_script(
		    w, cache->script, &findings->span, &inner, &discarded, &cache->script_part);
	else if (scope->guess_is_sure && cache->script_part == NULL)
		cache->script_part = eval_add_part(eval, findings->span, VERDICT_CONFIRM,
		    "the commands that this shell is given cannot be read as bash");
}

/* What echo or printf prints, near enough. */
static const char *
printed_text(struct eval *eval, const struct word *words)
{
	bool is_echo = strcmp(words->text, "echo") == 0;
	struct buf text = { 0 };

	for (const struct word *word = words->next; word != NULL; word = word->next) {
		if (text.length == 0 && is_one_of(word->text[0], "-%"))
			continue;
		for (const char *at = word->text; *at != '\0'; at++) {
			bool is_newline = text_starts_with(at, "\\n");

			buf_putc(&text, (char)(is_newline ? '\n' : *at));
			at += is_newline;
		}
		buf_putc(&text, is_echo ? ' ' : '\n');
	}
	return arena_take(&eval->arena, &text);
}

static void
judge_input(struct walker *w, const struct findings *findings, const struct scope *scope,
    const struct shell_state *state)
{
	for (const struct enclosing *e = findings->enclosing; e != NULL; e = e->outer) {
		const struct command *source = e->piped_from != NULL ? e->piped_from : e->command;

		for (const struct redirect *r = source != NULL ? source->redirects : NULL;
		     r != NULL; r = r->next)
			if (r->kind == REDIRECT_TEXT)
				judge_text(w, findings, r->target, r->target->text, scope, state);
		if (e->piped_from != NULL && source->kind == COMMAND_SIMPLE &&
		    source->words != NULL && name_in("echo printf", source->words->text))
			judge_text(w, findings, source->words, printed_text(w->eval, source->words),
			    scope, state);
	}
}

void
guesses_judge(struct walker *w, const struct findings *findings, const struct scope *scope,
    const struct shell_state *state)
{
	if (!w->eval->contains_anything || !w->eval->restricts_commands)
		return;

	struct runner_guess guess = runner_guess_of(findings->words, findings->count);
	const struct wrapped_command wrapped = { .appends_arguments = guess.appends_arguments };
	struct scope inner = *scope;

	inner.depth++;
	inner.guessed = inner.outside_shell = true;
	inner.guess_is_sure = guess.is_shell;
	if (guess.reads_input)
		judge_input(w, findings, &inner, state);
	for (size_t i = 0; i < guess.count; i++) {
		const struct word *word = findings->words[guess.starts[i]];

		if (guess.is_shell || strpbrk(word->text, " \t\n;") != NULL)
			judge_text(w, findings, word, word->text, &inner, state);
		else
			command_judge_inner(w, findings, guess.starts[i], findings->count, &wrapped,
			    &inner, &(struct outcome){ .ok = *state });
	}
}
