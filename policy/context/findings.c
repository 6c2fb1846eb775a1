#include "policy/context/findings.h"

#include <string.h>

void
claim_raise(struct claim *claim, const char *why)
{
	if (claim->raise == NULL)
		claim->raise = why;
	claim->beyond_prefix = true;
}

void
claim_caution(const struct trial *trial, struct claim *claim, const char *why)
{
	if (trial_fallback(trial) != VERDICT_ALLOW)
		claim_raise(claim, why);
	claim->beyond_prefix = true;
}

void
claim_doing(struct claim *claim, const char *what)
{
	if (claim->doing == NULL)
		claim->doing = what;
}

struct path *
claim_add_path(
    struct trial *trial, struct claim *claim, const struct place *place, const char *text)
{
	if (!trial->looks_at_paths ||
	    (place != NULL && (*text == '\0' || path_is_harmless_device(text))))
		return NULL;

	struct path *path = paths_resolve(trial, place, text);
	path->next = claim->paths;
	claim->paths = path;
	return path;
}

/* A glob that starts a name with a dot could match .env, and in older shells also "..". */
static bool
could_match_hidden(const char *glob)
{
	for (const char *at = glob; *at != '\0'; at += *at == '/') {
		size_t length = strcspn(at, "/");

		if (*at == '.' && strcspn(at, "*?[") < length)
			return true;
		at += length;
	}
	return false;
}

/* `text` is the argument's, or the end of it. */
void
claim_add_arg(struct trial *trial, struct claim *claim, const struct place *place,
    const struct arg *arg, const char *text)
{
	bool guessed = arg_is_guess(trial, arg);

	if (word_is_pipe(arg->word))
		return;
	if (text == NULL || (guessed && could_match_hidden(text))) {
		claim_add_path(trial, claim, NULL, text != NULL ? text : arg->word->text);
		return;
	}

	struct path *path = claim_add_path(trial, claim, place, text);
	if (path != NULL)
		path->guessed = guessed;
}

void
claim_add_place(struct trial *trial, struct claim *claim, const struct place *place)
{
	struct path *path = claim_add_path(trial, claim, place, ".");

	if (path != NULL)
		path->implied = true;
}

void
claim_add_listing(
    struct trial *trial, struct claim *claim, const struct state *state, const struct word *word)
{
	struct args args = { 0 };

	if (!word->has_glob || strchr(word->text, '/') == NULL)
		return;
	expand_word(trial, state, word, 0, &args);
	for (size_t i = 0; i < args.count; i++)
		claim_add_arg(trial, claim, &claim->place, &args.items[i], args.items[i].text);
}

void
claim_mention(struct trial *trial, struct claim *claim, size_t index)
{
	if (strpbrk(claim->words[index]->text, " \t\n") == NULL)
		return;
	if (claim->mentions == NULL)
		claim->mentions = ARENA_ARRAY(&trial->arena, bool, claim->count);
	claim->mentions[index] = true;
}
