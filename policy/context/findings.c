#include "policy/context/findings.h"

#include <string.h>

#include "protocol/facts.h"

void
findings_ask(struct findings *findings, const char *why)
{
	if (findings->ask_reason == NULL)
		findings->ask_reason = why;
	findings->no_prefix_grant = true;
}

void
findings_ask_if_unbounded(const struct eval *eval, struct findings *findings, const char *why)
{
	if (!eval->contains_anything)
		findings_ask(findings, why);
	findings->no_prefix_grant = true;
}

void
findings_ask_if_hidden(const struct eval *eval, struct findings *findings, const char *why)
{
	if (!eval->contains_anything || eval->restricts_commands)
		findings_ask(findings, why);
	findings->no_prefix_grant = true;
}

void
findings_ask_if_strict(const struct eval *eval, struct findings *findings, const char *why)
{
	if (eval_fallback(eval) != VERDICT_ALLOW)
		findings_ask_if_unbounded(eval, findings, why);
	findings->no_prefix_grant = true;
}

void
findings_side_effect(struct findings *findings, const char *what)
{
	if (findings->side_effect == NULL)
		findings->side_effect = what;
}

void
findings_argument_effect(struct eval *eval, struct findings *findings, const char *program,
    const char *argument, const char *what)
{
	if (findings->side_effect == NULL)
		findings->side_effect = arena_printf(
		    &eval->arena, "`%s %s` %s", program, eval_quote(eval, argument), what);
}

struct path *
findings_add_path(
    struct eval *eval, struct findings *findings, const struct workdir *dir, const char *text)
{
	if (!eval->looks_at_paths ||
	    (dir != NULL && (*text == '\0' || paths_is_harmless_device(text))))
		return NULL;

	struct path *path = paths_resolve(eval, dir, text);
	path->next = findings->paths;
	findings->paths = path;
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

void
findings_add_arg(struct eval *eval, struct findings *findings, const struct workdir *dir,
    const struct arg *arg, const char *text)
{
	bool guessed = arg_is_guess(eval, arg);

	if (word_is_pipe(arg->word))
		return;
	if (text == NULL || (guessed && could_match_hidden(text))) {
		findings_add_path(eval, findings, NULL, text != NULL ? text : arg->word->text);
		return;
	}

	struct path *path = findings_add_path(eval, findings, dir, text);
	if (path != NULL)
		path->guessed = guessed;
}

void
findings_add_workdir(struct eval *eval, struct findings *findings, const struct workdir *dir)
{
	struct path *path = findings_add_path(eval, findings, dir, ".");

	if (path != NULL)
		path->implied = true;
}

void
findings_add_links_below(struct eval *eval, struct findings *findings)
{
	/* What is added goes before the first, so this meets only those that were there. */
	for (const struct path *path = findings->paths; path != NULL; path = path->next) {
		if (path->real == NULL || path->outside || path->implied || path->real[0] != '/')
			continue;

		json_t *targets = eval_rely_on(eval, FACT_LINKS, path->real, json_array());
		if (targets != NULL && !json_is_array(targets))
			findings_add_path(eval, findings, NULL, path->name);
		for (size_t i = 0; i < json_array_size(targets); i++) {
			const char *target = json_string_value(json_array_get(targets, i));

			findings_add_path(eval, findings, target != NULL ? &findings->dir : NULL,
			    target != NULL ? target : path->name);
		}
	}
}

void
findings_add_listing(struct eval *eval, struct findings *findings, const struct shell_state *state,
    const struct word *word)
{
	struct args args = { 0 };

	if (!word->has_glob || strchr(word->text, '/') == NULL)
		return;
	expand_word(eval, state, word, 0, &args);
	for (size_t i = 0; i < args.count; i++)
		findings_add_arg(
		    eval, findings, &findings->dir, &args.items[i], args.items[i].text);
}

void
findings_add_mention(struct eval *eval, struct findings *findings, size_t index)
{
	if (strpbrk(findings->words[index]->text, " \t\n") == NULL)
		return;
	if (findings->mentions == NULL)
		findings->mentions = ARENA_ARRAY(&eval->arena, bool, findings->count);
	findings->mentions[index] = true;
}

void
findings_set_word(struct eval *eval, struct findings *findings, size_t index, const char *text)
{
	struct word **words = ARENA_ARRAY(&eval->arena, struct word *, findings->count);
	struct word *word = ast_word(&eval->arena, text, true);

	/* The next visit starts from the words as typed, and finds its parts in the same cache. */
	memcpy(words, findings->words, findings->count * sizeof(struct word *));
	word->span = words[index]->span;
	word->cache = words[index]->cache;
	words[index] = word;
	findings->words = words;
}

void
findings_replace_word(struct eval *eval, struct findings *findings, size_t index, const char *text)
{
	findings_set_word(eval, findings, index, text);
	eval->budget -= (long)findings->count;
	findings->unpredictable = findings->no_prefix_grant = true;
}
