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

bool
searches_prints_from_folders(const struct findings *findings)
{
	const char *program = program_of(findings);

	return searches_folders(findings) || text_equal(program, "diff") ||
	    (text_equal(program, "git") && has_argument(findings, "--no-index", ""));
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

bool
searches_read_ignored(const struct findings *findings)
{
	for (size_t i = 0; i < findings->args.count; i++) {
		const char *text = findings->args.items[i].text;

		if (text_starts_with(text, "--no-ig") || text_starts_with(text, "--ignore-f") ||
		    text_starts_with(text, "--no-ex") || text_starts_with(text, "--no-ind"))
			return true;
	}
	return !name_in("rg git", program_of(findings)) ||
	    has_argument(findings, "--unrestricted", "u");
}

const char *
searches_glob(struct eval *eval, const struct findings *findings)
{
	const struct arg *args = findings->args.items;
	const char *globs = NULL;
	bool may_be_text = false;

	if (!text_equal(program_of(findings), "rg"))
		return NULL;
	for (size_t i = 0; i < findings->args.count; i++) {
		const char *text = args[i].text, *glob = NULL;

		if (text == NULL)
			return "*";
		if (name_in("-g --glob --iglob", text) && i + 1 < findings->args.count)
			glob = args[++i].text;
		else if (text_starts_with(text, "--glob=") || text_starts_with(text, "--iglob="))
			glob = strchr(text, '=') + 1;
		else if (text[0] == '-' && text[1] != '-' && strchr(text, 'g') != NULL)
			return "*";
		/* A word after -e or -- only looks like an option, so then the globs exclude
		 * nothing. */
		may_be_text |= name_in("-e --regexp -r --replace --", text);
		if (glob != NULL)
			globs = arena_printf(&eval->arena, "%s%s%s", globs != NULL ? globs : "",
			    globs != NULL ? " " : "", glob);
	}
	return globs != NULL && may_be_text ? arena_printf(&eval->arena, "! %s", globs) : globs;
}

bool
searches_read_below(const struct findings *findings, const char *folder, const char *file)
{
	const char *name = name_after_slash(file);

	return folders_holds(folder, file) && !text_equal(folder, file) &&
	    !leaves_out(findings, name) &&
	    (strstr(file + strlen(folder), "/.") == NULL || !skips_hidden_file(findings, name));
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

		if (file == NULL || !searches_read_below(findings, real, file))
			continue;
		return arena_printf(&eval->arena, "%s, which may hold secrets",
		    eval_quote(eval, file + strlen(real) + !text_equal(real, "/")));
	}
	return NULL;
}
