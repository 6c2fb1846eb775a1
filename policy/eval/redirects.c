/* A rule that allows a program is no permission to write files or to reach the network. */
#include "lib/text.h"
#include "policy/eval/walk.h"
#include "policy/shell/names.h"

static bool
copies_descriptor(const struct redirect *redirect)
{
	const char *text = redirect->target->text, *end = text + strspn(text, DIGITS);

	return redirect->kind == REDIRECT_COPY && redirect->target->literal && *text != '\0' &&
	    (*end == '\0' || strcmp(end, "-") == 0);
}

static bool
is_output(const struct redirect *redirect)
{
	return redirect->descriptor == 1 || redirect->descriptor == 2;
}

void
redirects_apply(struct walker *w, const struct command *command, struct scope *scope,
    struct shell_state *state, struct findings *findings)
{
	for (const struct redirect *r = command->redirects; r != NULL; r = r->next) {
		bool to_terminal = copies_descriptor(r)
		    ? name_in("1 2 -", r->target->text)
		    : r->kind == REDIRECT_WRITE && paths_is_harmless_device(r->target->text);

		substitutions_apply(w, r->target, scope, state, findings);
		scope->captured |= is_output(r) && !to_terminal;
		w->streams_moved |= is_output(r) && !to_terminal && r->kind != REDIRECT_WRITE;
		if (r->variable != NULL) {
			shell_state_forget(state, r->variable);
			findings_ask_if_strict(w->eval, findings,
			    "{name}> sets a variable and keeps a file open in this shell");
		}
		if (r->descriptor > 9 ||
		    (copies_descriptor(r) && strtol(r->target->text, NULL, 10) > 9))
			findings_ask(findings, "descriptors above 9 are the shell's own");
		if (r->kind == REDIRECT_TEXT) {
			struct here_text *here = ARENA_NEW(&w->eval->arena, struct here_text);
			*here =
			    (struct here_text){ .earlier = w->here_texts, .text = r->target->text };
			w->here_texts = here;
		}
	}
}

static void
note_redirect(struct walker *w, struct findings *findings, const char *what, const char *target)
{
	findings_side_effect(
	    findings, arena_printf(&w->eval->arena, "%s %s", what, eval_quote(w->eval, target)));
	findings_ask_if_strict(w->eval, findings, findings->side_effect);
}

/* Returns whether it is anything but a harmless device. */
static bool
judge_target(struct walker *w, const struct redirect *redirect, const struct arg *target,
    struct findings *findings)
{
	const char *text = target->text;
	bool reads = redirect->kind == REDIRECT_READ;

	if (reads && word_is_pipe(target->word))
		return false;
	if (name_in("/dev/null", text) ||
	    (name_in("/dev/stdout /dev/stderr", text) && !w->streams_moved))
		return false;
	findings_add_arg(w->eval, findings, &findings->dir, target, text);
	if (text_starts_with(text, "/dev/tcp/") || text_starts_with(text, "/dev/udp/"))
		note_redirect(w, findings, "it opens the network connection", text);
	else if (!reads)
		note_redirect(w, findings, "it writes to", target->word->text);
	else if (text == NULL)
		note_redirect(w, findings,
		    "it reads from something that is not known until it runs:", target->word->text);
	/* After >& bash expands the word a second time. */
	if (redirect->kind == REDIRECT_COPY && (text == NULL || strpbrk(text, "$`(") != NULL))
		findings_ask_if_unbounded(
		    w->eval, findings, "bash can run code that it finds in the word after >&");
	return true;
}

void
redirects_judge(struct walker *w, const struct command *command, const struct shell_state *state,
    struct findings *findings)
{
	struct buf targets = { 0 };

	for (const struct redirect *r = command->redirects; r != NULL; r = r->next) {
		struct args args = { 0 };
		bool names_file = false;

		if (r->kind == REDIRECT_TEXT || copies_descriptor(r))
			continue;
		expand_word(w->eval, state, r->target, 0, &args);
		for (size_t i = 0; i < args.count; i++)
			names_file |= judge_target(w, r, &args.items[i], findings);
		if (names_file)
			buf_printf(&targets, " %s", r->target->text);
	}
	if (targets.length > 0)
		findings->targets = arena_take(&w->eval->arena, &targets);
}
