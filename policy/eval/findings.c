#include "policy/eval/findings.h"

#include "lib/text.h"
#include "policy/eval/grant_key.h"
#include "policy/eval/match.h"
#include "policy/shell/names.h"

#define MAX_IDENTITIES 16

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
	bool guessed = arg->glob != NULL && !trial->question->facts_checked;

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

/* A command that asks in several folders, or for several values, is remembered with all of them. */
static void
add_identity(struct trial *trial, struct part *part, const char *identity)
{
	if (identity == NULL || part->identity_count++ == MAX_IDENTITIES) {
		part->identity = NULL;
	} else if (strcmp(part->identity, identity) != 0) {
		trial->identity_fuel -= (long)strlen(part->identity);
		part->identity = arena_printf(&trial->arena, "%s\n%s", part->identity, identity);
	}
}

void
claim_settle(struct trial *trial, const struct claim *claim, struct part **part, enum verdict floor)
{
	struct ruling ruling = ruling_of(trial, claim);

	if (ruling.verdict < floor || (floor == VERDICT_DENY && !ruling.explicit))
		return;
	if (*part != NULL && (*part)->verdict >= ruling.verdict) {
		if (ruling.verdict != VERDICT_CONFIRM || (*part)->verdict != VERDICT_CONFIRM)
			return;
		if ((*part)->identity != NULL)
			add_identity(trial, *part, identity_of_claim(trial, claim));
		if (ruling.beyond_prefix)
			(*part)->words = NULL;
		return;
	}
	if (*part == NULL)
		*part = trial_add_part(trial, claim->span, ruling.verdict, NULL);
	(*part)->verdict = ruling.verdict;
	(*part)->rule = ruling.rule;
	(*part)->reason = ruling.reason;
	if (ruling.verdict == VERDICT_CONFIRM) {
		(*part)->identity = identity_of_claim(trial, claim);
		(*part)->words = ruling.beyond_prefix ? NULL : identity_words(trial, claim);
	}
}
