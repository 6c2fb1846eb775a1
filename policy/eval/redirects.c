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
    struct state *state, struct claim *claim)
{
	for (const struct redirect *r = command->redirects; r != NULL; r = r->next) {
		bool to_terminal = copies_descriptor(r)
		    ? name_in("1 2 -", r->target->text)
		    : r->kind == REDIRECT_WRITE && path_is_harmless_device(r->target->text);

		effects_apply(w, r->target, scope, state, claim);
		scope->captured |= is_output(r) && !to_terminal;
		w->streams_moved |= is_output(r) && !to_terminal && r->kind != REDIRECT_WRITE;
		if (r->variable != NULL) {
			state_forget(state, r->variable);
			claim_caution(w->trial, claim,
			    "{name}> sets a variable and keeps a file open in this shell");
		}
		if (r->descriptor > 9 ||
		    (copies_descriptor(r) && strtol(r->target->text, NULL, 10) > 9))
			claim_raise(claim, "descriptors above 9 are the shell's own");
		if (r->kind == REDIRECT_TEXT) {
			struct fed_text *fed = ARENA_NEW(&w->trial->arena, struct fed_text);
			*fed = (struct fed_text){ .earlier = w->fed, .text = r->target->text };
			w->fed = fed;
		}
	}
}

static void
caution(struct walker *w, struct claim *claim, const char *what, const char *target)
{
	claim_doing(
	    claim, arena_printf(&w->trial->arena, "%s %s", what, trial_quote(w->trial, target)));
	claim_caution(w->trial, claim, claim->doing);
}

/* Returns whether it is anything but a harmless device. */
static bool
judge_target(struct walker *w, const struct redirect *redirect, const struct arg *target,
    struct claim *claim)
{
	const char *text = target->text;
	bool reads = redirect->kind == REDIRECT_READ;

	if (reads && word_is_pipe(target->word))
		return false;
	if (name_in("/dev/null", text) ||
	    (name_in("/dev/stdout /dev/stderr", text) && !w->streams_moved))
		return false;
	claim_add_arg(w->trial, claim, &claim->place, target, text);
	if (text_starts_with(text, "/dev/tcp/") || text_starts_with(text, "/dev/udp/"))
		caution(w, claim, "it opens the network connection", text);
	else if (!reads)
		caution(w, claim, "it writes to", target->word->text);
	else if (text == NULL)
		caution(w, claim,
		    "it reads from something that is not known until it runs:", target->word->text);
	/* After >& bash expands the word a second time. */
	if (redirect->kind == REDIRECT_COPY && (text == NULL || strpbrk(text, "$`(") != NULL))
		claim_raise(claim, "bash can run code that it finds in the word after >&");
	return true;
}

void
redirects_judge(
    struct walker *w, const struct command *command, const struct state *state, struct claim *claim)
{
	struct buf targets = { 0 };

	for (const struct redirect *r = command->redirects; r != NULL; r = r->next) {
		struct args args = { 0 };
		bool names_file = false;

		if (r->kind == REDIRECT_TEXT || copies_descriptor(r))
			continue;
		expand_word(w->trial, state, r->target, 0, &args);
		for (size_t i = 0; i < args.count; i++)
			names_file |= judge_target(w, r, &args.items[i], claim);
		if (names_file)
			buf_printf(&targets, " %s", r->target->text);
	}
	if (targets.length > 0)
		claim->targets = arena_take(&w->trial->arena, &targets);
}
