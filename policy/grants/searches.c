#include "policy/grants/searches.h"

#include <fnmatch.h>

#include "lib/text.h"
#include "policy/grants/folders.h"
#include "policy/shell/names.h"
#include "protocol/facts.h"

/* Past so many they are a glob's matches, which are not worth a fact each. */
#define MAX_ARGUMENTS_LOOKED_UP 32

static const char *
program_of(const struct findings *findings)
{
	return findings->count > 0 ? name_after_slash(findings->words[0]->text) : NULL;
}

/* Among the arguments: one of the words, or its start if it is a long option, or of the letters. */
static bool
has_argument(const struct findings *findings, const char *words, const char *letters)
{
	for (size_t i = 0; i < findings->args.count; i++) {
		const char *text = findings->args.items[i].text;

		if (text == NULL || name_in(words, text))
			return true;
		if (text[0] == '-' &&
		    (text[1] != '-'
			    ? strpbrk(text, letters) != NULL
			    : text[2] != '\0' && name_abbreviates(words, text, strcspn(text, "="))))
			return true;
	}
	return false;
}

bool
searches_folders(const struct findings *findings)
{
	const char *program = program_of(findings);

	if (text_equal(program, "rg"))
		return findings->count < 2 || !text_equal(findings->words[1]->text, "--files");
	if (text_equal(program, "git")) {
		for (size_t i = 1; i < findings->count; i++)
			if (text_equal(findings->words[i]->text, "grep"))
				return true;
	}
	return name_in("grep egrep fgrep", program) &&
	    has_argument(findings, "--recursive --dereference-recursive --directories", "rRd");
}

/* grep --include=*.c reads no other file, unless an --exclude comes first. */
static bool
leaves_out(const struct findings *findings, const char *name)
{
	bool picks = false;

	for (size_t i = 0; i < findings->args.count; i++) {
		const char *text = findings->args.items[i].text;

		if (text == NULL || !text_starts_with(text, "--"))
			continue;
		if (text_starts_with(text, "--include=") &&
		    fnmatch(text + strlen("--include="), name, 0) != 0)
			picks = true;
		else if (text[2] == '\0' || text[2] == 'i' || (text[2] == 'e' && !picks))
			return false;
	}
	return picks;
}

/* rg reads a hidden file only if it is told to read all, or a glob picks that one. */
static bool
skips_hidden_file(const struct findings *findings, const char *name)
{
	const struct arg *args = findings->args.items;

	if (!text_equal(program_of(findings), "rg") ||
	    has_argument(findings, "--hidden --unrestricted", "u."))
		return false;
	for (size_t i = 0; i < findings->args.count; i++) {
		const char *glob = NULL;

		if (i > 0 && name_in("-g --glob --iglob", args[i - 1].text))
			glob = args[i].text;
		else if (text_starts_with(args[i].text, "--glob="))
			glob = args[i].text + strlen("--glob=");
		if (glob != NULL && fnmatch(name_after_slash(glob), name, 0) == 0)
			return false;
	}
	return true;
}

const char *
searches_find_secret(struct eval *eval, const struct findings *findings, const struct path *path)
{
	const char *real = path->real, *folder = real;

	if (real == NULL || real[0] != '/' || !eval->question.facts_checked ||
	    !searches_folders(findings))
		return NULL;
	if (findings->args.count > MAX_ARGUMENTS_LOOKED_UP && strrchr(real, '/') != real)
		folder = arena_copy(&eval->arena, real, (size_t)(strrchr(real, '/') - real));

	const json_t *files = eval_rely_on(eval, FACT_SECRETS_BELOW, folder, json_array());
	if (files != NULL && !json_is_array(files))
		return "too many files to check for secrets";
	for (size_t i = 0; i < json_array_size(files); i++) {
		const char *file = json_string_value(json_array_get(files, i));

		if (file == NULL || !folders_holds(real, file) || text_equal(real, file) ||
		    leaves_out(findings, name_after_slash(file)))
			continue;
		if (strstr(file + strlen(real), "/.") != NULL &&
		    skips_hidden_file(findings, name_after_slash(file)))
			continue;
		return arena_printf(&eval->arena, "%s, which may hold secrets",
		    eval_quote(eval, file + strlen(real) + !text_equal(real, "/")));
	}
	return NULL;
}
