#include "policy/programs/git_scope.h"

#include "lib/text.h"
#include "policy/shell/names.h"

#define PATCH_BY_DEFAULT "show diff range-diff cat-file"
#define PATCH_ON_REQUEST \
	"log whatchanged reflog stash rev-list shortlog diff-tree diff-index diff-files"
#define TAKE_OBJECTS "show diff grep cat-file" /* an id may name a blob, which no path limits */
#define IGNORE_PATHSPECS "range-diff stash cat-file"

/* Any option that is in none of these lists may print contents. */
#define SUMMARY_OPTIONS                                                                     \
	"--stat --shortstat --numstat --dirstat --name-only --name-status --summary --raw " \
	"--compact-summary --no-patch --quiet -s"
#define PATCH_OPTIONS "-p -u --check --patch --unified --word-diff --color-words"
#define VALUE_OPTIONS \
	"-n -S -G --max-count --skip --author --committer --grep --since --until --after --before"
#define NEUTRAL_OPTIONS                                                                             \
	"--oneline --graph --all --branches --tags --remotes --decorate --no-decorate --format "    \
	"--pretty --date --abbrev --abbrev-commit --reverse --merges --no-merges --first-parent "   \
	"--count --left-right --cached --staged --color --no-color --no-ext-diff --exit-code "      \
	"--diff-filter --ignore-all-space --find-renames --merge-base --follow --no-walk "          \
	"--topo-order --date-order --relative-date --source --parents --max-parents --min-parents " \
	"--left-only --right-only --cherry-pick --cherry-mark --ancestry-path --no-commit-id "      \
	"--simplify-by-decoration --invert-grep --all-match --regexp-ignore-case --no-renames "     \
	"--numbered --email -w -b -M -i -r -z -g -e -E -F -sn -sne"

struct scope {
	bool summary, patch, unknown;
	bool has_pathspec, has_object_id, has_separator;
	size_t files, revisions; /* operands that are REVISION:PATH, and the other ones */
};

/* Also at the end of what git describe prints, as in v1-2-g3abc. */
static bool
is_object_id(const char *word)
{
	const char *last = strrchr(word, '-');
	const char *text = text_starts_with(last, "-g") ? last + 2 : word;
	size_t length = strspn(text, DIGITS "abcdefABCDEF");

	return length >= 4 && (text[length] == '\0' || text_starts_with(text + length, "^{"));
}

/* Returns how many further words it takes. */
static size_t
read_option(struct scope *scope, const char *text)
{
	size_t length = strcspn(text, "=");

	if (name_in_n(SUMMARY_OPTIONS, text, length))
		scope->summary = true;
	else if (name_in_n(PATCH_OPTIONS, text, length) || (text[1] == 'U' && is_integer(text + 2)))
		scope->patch = true;
	else if (strcmp(text, "--relative") == 0)
		scope->has_pathspec = true;
	else if (name_in_n(VALUE_OPTIONS, text, length))
		return text[length] == '\0';
	else if (is_one_of(text[1], "SG"))
		return 0;
	else if (!name_in_n(NEUTRAL_OPTIONS, text, length) &&
	    !is_integer(text + 1 + (text[1] == 'n')))
		scope->unknown = true;
	return 0;
}

/* Without a --, git refuses a word that is both a revision and a file, so a file is a pathspec. */
bool
git_names_file(struct eval *eval, const struct workdir *dir, const char *text)
{
	struct args found = { 0 };

	if (text_equal(text, ".") || text_starts_with(text, "./"))
		return true;
	if (strpbrk(text, "*?[\\~^@") != NULL || text[0] == '/' || text_starts_with(text, "HEAD"))
		return false;
	expand_existing(eval, dir, ".", text, &found);
	return found.count > 0;
}

static void
read_operand(struct eval *eval, const struct workdir *dir, struct scope *scope, const char *text)
{
	if (strchr(text, ':') != NULL && strchr(text, '{') == NULL && !is_one_of(text[1], "!^(/"))
		scope->files++;
	else if (is_object_id(text))
		scope->has_object_id = true;
	else if (!scope->has_separator && git_names_file(eval, dir, text))
		scope->has_pathspec = true;
	else
		scope->revisions += !name_in("blob tree", text);
}

static bool
has_option(const struct arg *args, size_t count, char letter, const char *long_start)
{
	for (const struct arg *arg = args; arg < args + count; arg++)
		if (arg->text == NULL || text_starts_with(arg->text, long_start) ||
		    (arg->text[0] == '-' && arg->text[1] != '-' &&
			strchr(arg->text, letter) != NULL))
			return true;
	return false;
}

bool
git_may_print_any_file(struct eval *eval, const struct workdir *dir, const char *subcommand,
    const struct arg *args, size_t count)
{
	struct scope scope = { 0 };
	bool ended = false;

	if (text_equal(subcommand, "status"))
		return has_option(args, count, 'v', "--v");
	if (!name_in(PATCH_BY_DEFAULT " " PATCH_ON_REQUEST " " TAKE_OBJECTS, subcommand))
		return false;
	for (size_t i = 0; i < count; i++)
		scope.has_separator |= text_equal(args[i].text, "--");
	for (size_t i = 0; i < count; i++) {
		const char *text = args[i].text;

		if (text == NULL)
			return true;
		if (ended)
			scope.has_pathspec |= text[0] != ':';
		else if (strcmp(text, "--") == 0)
			ended = true;
		else if (text[0] == '-')
			i += read_option(&scope, text);
		else if (text[0] != '\0')
			read_operand(eval, dir, &scope, text);
	}
	if (scope.has_object_id && name_in(TAKE_OBJECTS, subcommand))
		return true;
	/* It searches below the working directory, whatever its options are. */
	if (text_equal(subcommand, "grep"))
		return false;
	if (scope.unknown)
		return true;
	if (!scope.patch && (scope.summary || !name_in(PATCH_BY_DEFAULT, subcommand)))
		return false;
	if (scope.files > 0 && scope.revisions == 0 && name_in("show cat-file", subcommand))
		return false;
	return !scope.has_pathspec || name_in(IGNORE_PATHSPECS, subcommand);
}
