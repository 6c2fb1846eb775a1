#include "policy/programs/git.h"

#include "lib/text.h"
#include "policy/programs/arguments.h"
#include "policy/programs/git_scope.h"
#include "policy/programs/services/git_remote.h"
#include "policy/shell/names.h"
#include "protocol/facts.h"

#define GLOBALS_WITH_VALUES \
	"-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source"
#define GLOBALS_THAT_RUN "-c --config-env --exec-path --git-dir --work-tree"
#define HARMLESS_GLOBALS \
	"-P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects --version"

/* Of any other subcommand that does more than read, any hook is taken to run. */
#define FETCH_HOOKS "reference-transaction pre-auto-gc"
#define PUSH_HOOKS  \
	FETCH_HOOKS \
	" pre-push pre-receive update proc-receive post-receive post-update push-to-checkout"
#define RUN_NO_HOOKS "ls-remote config init"
#define OPTIONS_THAT_RUN "--receive-pack --upload-pack --exec"
#define MAX_PUSH_OPERANDS 8

/* A lone operand of git config is a name to look up, unless it is a verb such as edit. */
static bool
is_config_name(const char *operand)
{
	return strchr(operand, '.') != NULL || strcmp(operand, "list") == 0;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long lists of options are split over lines. */
#define HISTORY_OPTIONS { \
	[OPT_FLAG] = "-p --oneline --stat --name-only --name-status --cached --staged --all --graph " \
	    "--exclude --ignore", \
	[OPT_ATTACHED] = "-U -M -C -B -X", \
	[OPT_TEXT] = "-n -S -G -I --grep --author --committer --since --until --after --before " \
	    "--max-count --skip --date --diff-filter", \
	[OPT_PATH] = "-O", \
	[OPT_NAMES] = "-L", \
	[OPT_UNSAFE] = "--output --ext-diff --help" }
#define LISTING_OPTIONS "--contains --no-contains --merged --no-merged --points-at --sort --format"

struct subcommand {
	const char *verbs; /* one of these must follow; "-" stands for none. NULL: it has no verbs */
	struct program program;
};

static const struct subcommand subcommands[] = {
	{ NULL, { "log show rev-list shortlog whatchanged diff-tree diff-index diff-files range-diff",
	  REVISIONS, HISTORY_OPTIONS } },
	/* It compares any two files, wherever they are. */
	{ NULL, { "diff", REVISIONS | UNSURE_VALUES, HISTORY_OPTIONS } },
	{ NULL, { "status rev-parse describe ls-tree cat-file merge-base name-rev show-ref for-each-ref "
	  "show-branch cherry count-objects check-ignore check-attr version", REVISIONS, {
		[OPT_UNSAFE] = "--help" } } },
	{ NULL, { "blame annotate", REVISIONS, {
		[OPT_FLAG] = "--ignore-rev",
		[OPT_ATTACHED] = "-M -C",
		[OPT_TEXT] = "-L",
		[OPT_PATH] = "-S -O --contents --ignore-revs-file",
		[OPT_UNSAFE] = "--output --help" } } },
	{ NULL, { "ls-files", REVISIONS, {
		[OPT_TEXT] = "-x --exclude",
		[OPT_PATH] = "-X --exclude-from --exclude-per-directory",
		[OPT_UNSAFE] = "--help" } } },
	{ NULL, { "grep", REVISIONS | TAKES_SCRIPT, {
		[OPT_FLAG] = "-n -i -l -E -F -w -I",
		[OPT_TEXT] = "-A -B -C -m --after-context --before-context --context --max-count "
		    "--max-depth --threads",
		[OPT_SCRIPT] = "-e",
		[OPT_SCRIPT_FILE] = "-f",
		[OPT_UNSAFE] = "-O --open-files-in-pager --help" } } },
	{ NULL, { "branch", NO_PATHS | NO_OPERANDS | ONLY_LISTED | MAY_WRITE, {
		[OPT_FLAG] = "-a -r -v -i --all --remotes --verbose --show-current --color --no-color "
		    "--column --no-column --abbrev --no-abbrev --ignore-case",
		[OPT_LISTS] = "-l --list",
		[OPT_TEXT] = LISTING_OPTIONS } } },
	{ NULL, { "tag", NO_PATHS | NO_OPERANDS | ONLY_LISTED | MAY_WRITE, {
		[OPT_FLAG] = "-i --color --column --no-column --ignore-case",
		[OPT_LISTS] = "-l --list",
		[OPT_ATTACHED] = "-n",
		[OPT_TEXT] = LISTING_OPTIONS } } },
	{ NULL, { "config", NO_PATHS | ONE_OPERAND | ONLY_LISTED | OPTIONS_FIRST | MAY_WRITE, {
		[OPT_FLAG] = "-z --local --show-origin --show-scope --name-only --bool --int --null",
		[OPT_LISTS] = "-l --list --get --get-all --get-regexp",
		[OPT_PATH] = "-f --file" }, is_config_name } },
	{ NULL, { "symbolic-ref", NO_PATHS | ONE_OPERAND | ONLY_LISTED | MAY_WRITE, {
		[OPT_FLAG] = "-q --quiet --short" } } },
	{ "get-url", { "remote", NO_PATHS | ONLY_LISTED | MAY_WRITE, {
		[OPT_FLAG] = "--push --all" } } },
	{ "-", { "remote", NO_PATHS | NO_OPERANDS | ONLY_LISTED | MAY_WRITE, {
		[OPT_FLAG] = "-v --verbose" } } },
	{ "list show", { "stash", REVISIONS, HISTORY_OPTIONS } },
	{ "- show", { "reflog", REVISIONS, HISTORY_OPTIONS } },
	{ "list", { "worktree", NO_PATHS, {
		[OPT_UNSAFE] = "--help" } } },
	{ "status", { "submodule", ONLY_LISTED | MAY_WRITE, {
		[OPT_FLAG] = "--recursive --cached" } } },
};

static const struct program other_subcommand = { "", NOT_A_READER, {
	[OPT_TEXT] = "-m --message" } };
/* NOLINTEND(bugprone-suspicious-missing-comma) */
/* clang-format on */

size_t
git_option_width(const char *option)
{
	return name_in(GLOBALS_WITH_VALUES, option) ? 2 : 1;
}

bool
git_forces_push(const char *argument)
{
	if (argument[0] != '-')
		return argument[0] == '+';
	return argument[1] != '-' && strchr(argument, 'f') != NULL;
}

static bool
is_plain(const struct arg *arg)
{
	return arg->text != NULL && arg->glob == NULL && !arg->matched;
}

/* Returns how many arguments the global options take up, and moves `dir` as -C does. */
static size_t
read_globals(struct eval *eval, struct findings *findings, struct workdir *dir)
{
	const struct arg *args = findings->args.items;
	size_t i = 0;

	for (; i < findings->args.count && args[i].word->text[0] == '-'; i++) {
		const char *option = args[i].text != NULL ? args[i].text : args[i].word->text;
		const struct arg *value =
		    git_option_width(option) == 2 && i + 1 < findings->args.count ? &args[++i]
										  : NULL;

		if (strcmp(option, "-C") == 0 && value != NULL) {
			*dir = value->text != NULL ? paths_join(eval, dir, value->text)
						   : (struct workdir){ 0 };
			if (value->matched || !value->single)
				findings_side_effect(
				    findings, "git is given a folder that may be several words");
		} else if (name_in_n(GLOBALS_THAT_RUN, option, strcspn(option, "="))) {
			findings_argument_effect(
			    eval, findings, "git", option, "can make git run any program");
			findings_ask_if_strict(eval, findings, findings->side_effect);
		} else if (!name_in(HARMLESS_GLOBALS, option)) {
			findings_argument_effect(
			    eval, findings, "git", option, "is not known to only read");
		}
	}
	return i;
}

/* Whether the first `count` arguments leave git's settings and repository as they are found. */
static bool
are_harmless_globals(const struct arg *args, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		bool is_folder = text_equal(args[i].text, "-C") && i + 1 < count;

		i += is_folder;
		if (!is_plain(&args[i]) || (!is_folder && !name_in(HARMLESS_GLOBALS, args[i].text)))
			return false;
	}
	return true;
}

/* `args` starts at the subcommand. `taken` is set to the number of words that name it. */
static const struct program *
find_subcommand(const struct arg *args, size_t count, size_t *taken)
{
	*taken = 1;
	for (size_t i = 0; i < COUNT_OF(subcommands) && is_plain(&args[0]); i++) {
		const struct subcommand *entry = &subcommands[i];

		if (!name_in(entry->program.names, args[0].text))
			continue;
		if (entry->verbs == NULL)
			return &entry->program;
		if (count > 1 && !is_plain(&args[1]))
			break;

		bool has_verb = count > 1 && args[1].text[0] != '-';
		if (name_in(entry->verbs, has_verb ? args[1].text : "-")) {
			*taken += has_verb;
			return &entry->program;
		}
	}
	return &other_subcommand;
}

/* Where the workspace is only a part of a repository, git can print the other parts. */
static void
add_repository_above(struct eval *eval, struct findings *findings, const struct workdir *dir,
    const char *subcommand, const struct arg *args, size_t count)
{
	struct workdir top = paths_repository(eval, dir);

	if (eval->looks_at_paths && paths_resolve(eval, &top, ".")->outside &&
	    git_may_print_any_file(eval, dir, subcommand, args, count))
		findings_add_path(eval, findings, &top, ".");
}

static void
ask_about_hooks_in(
    struct eval *eval, struct findings *findings, const struct workdir *dir, const char *wanted)
{
	const json_t *hooks = paths_use_dir(eval, dir) != NULL
	    ? eval_rely_on(eval, FACT_HOOKS, dir->path, json_array())
	    : json_null();
	const char *warning = hooks != NULL && !json_is_array(hooks)
	    ? "git may run a hook, which commands may have changed"
	    : NULL;

	for (size_t i = 0; i < json_array_size(hooks) && warning == NULL; i++) {
		const char *name = json_string_value(json_array_get(hooks, i));

		if (name != NULL && (wanted == NULL || name_in(wanted, name)))
			warning = arena_printf(&eval->arena,
			    "git would run the hook %s, which commands may have changed",
			    eval_quote(eval, name));
	}
	if (warning == NULL)
		return;
	findings_ask(findings, findings->warning = warning);
	findings->unpredictable = true;
}

/* A hook is the project's code, and no rule or grant for git has vouched for it. */
static void
ask_about_hooks(struct eval *eval, struct findings *findings, const struct workdir *dir,
    const struct arg *args, size_t count)
{
	bool pushes = text_equal(args[0].text, "push");

	if (!eval_is_promoting(eval) || eval->question.root == NULL ||
	    name_in(RUN_NO_HOOKS, args[0].text))
		return;
	ask_about_hooks_in(eval, findings, dir,
	    pushes                                  ? PUSH_HOOKS
		: text_equal(args[0].text, "fetch") ? FETCH_HOOKS
						    : NULL);
	for (size_t i = 1; i < count; i++) {
		const char *text = args[i].text != NULL ? args[i].text : "";
		size_t length = strcspn(text, "=");

		if (length > strlen("--") &&
		    (name_in_n(OPTIONS_THAT_RUN, text, length) ||
			name_abbreviates(OPTIONS_THAT_RUN, text, length)))
			findings_ask(findings,
			    "git is given a program to run, which commands may have changed");
	}
	/* In place of a remote there may be a folder, whose hooks then run here too. */
	for (size_t i = 1; pushes && i < count && i <= MAX_PUSH_OPERANDS; i++) {
		const char *text = args[i].text;

		if (text == NULL || text[0] == '-' ||
		    (text[strcspn(text, ":/")] == ':' && !text_starts_with(text, "file://")))
			continue;

		struct workdir remote = paths_join(
		    eval, dir, text + (text_starts_with(text, "file://") ? strlen("file://") : 0));
		ask_about_hooks_in(eval, findings, &remote, PUSH_HOOKS);
	}
}

static bool
checks_out_files(struct eval *eval, const struct workdir *dir, const struct arg *args, size_t count)
{
	for (size_t i = 1; i < count && !name_in("-b -B --orphan", args[i].text); i++)
		if (args[i].matched ||
		    (args[i].text != NULL && args[i].text[0] != '-' &&
			git_names_file(eval, dir, args[i].text)))
			return true;
	return false;
}

void
git_analyze(struct eval *eval, struct findings *findings)
{
	struct workdir dir = findings->dir;
	size_t first = read_globals(eval, findings, &dir), count = findings->args.count - first,
	       taken;

	findings_add_workdir(eval, findings, &dir);
	findings->reads_only = true;
	if (count == 0)
		return;

	const struct arg *args = findings->args.items + first;
	const struct program *program = find_subcommand(args, count, &taken);
	char name[32] = "git ";
	if (program != &other_subcommand)
		strncat(name, args[0].text, sizeof(name) - sizeof("git "));
	if (git_remote_analyze(eval, findings,
		are_harmless_globals(findings->args.items, first) ? &dir : NULL, args, count))
		findings->reads_only = false;
	else
		arguments_analyze(eval, findings, program, name, &dir, args + taken, count - taken);
	if (!findings->reads_only ||
	    (findings->side_effect != NULL && (program->traits & MAY_WRITE)))
		ask_about_hooks(eval, findings, &dir, args, count);
	if (eval->contains_anything && eval->restricts_commands &&
	    text_equal(args[0].text, "checkout"))
		findings->checks_out_files = checks_out_files(eval, &dir, args, count);
	if (program->traits & REVISIONS)
		add_repository_above(
		    eval, findings, &dir, args[0].text, args + taken, count - taken);
}
