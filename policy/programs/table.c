#include "policy/programs/table.h"

#include "lib/text.h"
#include "policy/programs/arguments.h"
#include "policy/programs/find.h"
#include "policy/programs/git.h"
#include "policy/programs/languages/sed_awk_jq.h"
#include "policy/programs/services/forge.h"
#include "policy/shell/names.h"

static bool
is_date_format(const char *operand)
{
	return operand[0] == '+';
}

/* ps e shows the environment of other processes. */
static bool
hides_environments(const char *operand)
{
	return strchr(operand, 'e') == NULL;
}

static bool
is_not_options_file(const char *operand)
{
	return operand[0] != '@';
}

/*
 * An option that takes a value must be listed if that value could be mistaken for something else.
 * One whose value is optional must not be listed as taking one, or it would hide the next word.
 */
/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long lists of options are split over lines. */
static const struct program programs[] = {
	{ "echo pwd whoami id groups uname arch nproc uptime free tty basename dirname seq sleep tr "
	  "expr yes cal getconf locale type which whereis lsb_release clear", NO_PATHS },
	{ "cat tac rev nl expand unexpand fold fmt base64 base32 readlink" },
	{ "ls", READS_CWD, {
		[OPT_FLAG] = "--dereference-command-line",
		[OPT_TEXT] = "-I -T -w --ignore --hide --sort --time --time-style --format --width",
		[OPT_INDIRECT] = "-L --dereference" } },
	{ "grep egrep fgrep", TAKES_SCRIPT | READS_CWD | MENTIONS, {
		[OPT_FLAG] = "--binary -n -i -l -E -F -v -w -o -c -q -h -H -I -s -P",
		[OPT_DESCENDS] = "-r --recursive",
		[OPT_TEXT] = "-A -B -C -D -d -m -X --after-context --before-context --context --devices "
		    "--directories --max-count --binary-files --label --exclude --exclude-dir "
		    "--group-separator",
		[OPT_PATH] = "--exclude-from",
		[OPT_NAMES] = "--include",
		[OPT_SCRIPT] = "-e --regexp",
		[OPT_SCRIPT_FILE] = "-f --file",
		[OPT_INDIRECT] = "-R --dereference-recursive" } },
	{ "head tail", 0, {
		[OPT_TEXT] = "-n -c -s --lines --bytes --pid --sleep-interval" } },
	{ "rg", TAKES_SCRIPT | READS_CWD | MENTIONS, {
		[OPT_FLAG] = "--ignore -n -i -l -F -v -w -o -c -q -S -U -P -H -N",
		[OPT_DESCENDS] = "-. -u --hidden --unrestricted",
		[OPT_NO_SCRIPT] = "--files --type-list",
		[OPT_TEXT] = "-A -B -C -E -M -T -d -j -m -r -t --after-context --before-context --context "
		    "--color --colors --context-separator --dfa-size-limit --encoding --engine "
		    "--field-context-separator --field-match-separator --hyperlink-format --max-columns "
		    "--max-count --max-depth --maxdepth --max-filesize --path-separator --pre-glob "
		    "--regex-size-limit --replace --sort --sortr --threads --type --type-add --type-clear "
		    "--type-not",
		[OPT_PATH] = "--ignore-file",
		[OPT_NAMES] = "-g --glob --iglob",
		[OPT_SCRIPT] = "-e --regexp",
		[OPT_SCRIPT_FILE] = "-f --file",
		[OPT_UNSAFE] = "--pre --hostname-bin",
		[OPT_INDIRECT] = "-L --follow" } },
	{ "sed", TAKES_SCRIPT | ONLY_LISTED | MAY_WRITE, {
		[OPT_FLAG] = "-n -E -r -s -u -z --quiet --silent --regexp-extended --separate "
		    "--unbuffered --null-data --sandbox --debug --version --help",
		[OPT_TEXT] = "-l --line-length",
		[OPT_SCRIPT] = "-e --expression",
		[OPT_SCRIPT_FILE] = "-f --file",
		[OPT_UNSAFE] = "-i --in-place" }, sed_reads_only },
	{ "wc", 0, {
		[OPT_INDIRECT] = "--files0-from" } },
	{ "sort", 0, {
		[OPT_TEXT] = "-k -t -S --key --field-separator --buffer-size --sort --parallel --batch-size",
		[OPT_PATH] = "--random-source",
		[OPT_UNSAFE] = "-o -T --output --temporary-directory --compress-program",
		[OPT_INDIRECT] = "--files0-from" } },
	{ "uniq", ONE_OPERAND, {
		[OPT_TEXT] = "-f -s -w --skip-fields --skip-chars --check-chars" } },
	{ "cut", 0, {
		[OPT_TEXT] = "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter" } },
	{ "awk gawk mawk nawk", TAKES_SCRIPT | ONLY_LISTED | OPTIONS_FIRST | MAY_WRITE, {
		[OPT_FLAG] = "--version",
		[OPT_TEXT] = "-F -v",
		[OPT_SCRIPT_FILE] = "-f" }, awk_reads_only },
	{ "jq", TAKES_SCRIPT | ONLY_LISTED | MAY_WRITE, {
		[OPT_FLAG] = "-r -j -c -n -s -e -a -S -C -M -R --raw-output --join-output --compact-output "
		    "--null-input --slurp --exit-status --ascii-output --sort-keys --color-output --tab "
		    "--monochrome-output --raw-input --stream --seq --unbuffered --version --help",
		[OPT_TEXT] = "--indent",
		[OPT_SCRIPT_FILE] = "-f --from-file",
		[OPT_TEXT_PAIR] = "--arg --argjson",
		[OPT_PATH_PAIR] = "--slurpfile --rawfile" }, jq_reads_only },
	{ "printf", NO_PATHS | TAKES_SCRIPT | OPTIONS_FIRST | MAY_WRITE, {
		[OPT_UNSAFE] = "-v" }, printf_reads_only },
	{ "diff", 0, {
		[OPT_TEXT] = "-C -D -F -I -L -S -W -U -x --label --exclude --ignore-matching-lines --width",
		[OPT_PATH] = "-X --exclude-from --from-file --to-file" } },
	{ "cmp comm realpath df", 0, {
		[OPT_PATH] = "--relative-to --relative-base" } },
	{ "stat", 0, {
		[OPT_TEXT] = "-c --format --printf" } },
	{ "file", 0, {
		[OPT_FLAG] = "--mime",
		[OPT_TEXT] = "-F -P -e --separator --parameter --exclude",
		[OPT_UNSAFE] = "-C --compile",
		[OPT_INDIRECT] = "-f -m --files-from --magic-file" } },
	{ "du", READS_CWD, {
		[OPT_TEXT] = "-B -d -t --block-size --max-depth --threshold --exclude",
		[OPT_PATH] = "-X --exclude-from",
		[OPT_INDIRECT] = "-L --dereference --files0-from" } },
	/* Its letters take their values from later words, even inside a cluster. */
	{ "tree", READS_CWD, {
		[OPT_FLAG] = "--info",
		[OPT_PATH] = "--gitfile --infofile --hintro --houtro",
		[OPT_UNSAFE] = "-o -R",
		[OPT_INDIRECT] = "-l" } },
	{ "fd fdfind", TAKES_SCRIPT | READS_CWD, {
		[OPT_FLAG] = "--ignore",
		[OPT_TEXT] = "-d -t -e -E -c -j -S -o --max-depth --min-depth --type --extension --exclude "
		    "--color --size --changed-within --changed-before --max-results",
		[OPT_PATH] = "--ignore-file --search-path",
		[OPT_UNSAFE] = "-x -X --exec --exec-batch",
		[OPT_INDIRECT] = "-L -C --follow --base-directory" } },
	{ "paste", 0, {
		[OPT_TEXT] = "-d --delimiters" } },
	{ "join", 0, {
		[OPT_TEXT] = "-t -o -e" } },
	{ "column", 0, {
		[OPT_TEXT] = "-s -o --separator --output-separator" } },
	{ "zcat", ONLY_LISTED | MAY_WRITE, {
		[OPT_FLAG] = "-f" } },
	{ "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum shasum cksum", 0, {
		[OPT_INDIRECT] = "-c --check" } },
	{ "od", 0, {
		[OPT_TEXT] = "-A -j -N -t" } },
	{ "hexdump", 0, {
		[OPT_TEXT] = "-e -n -s",
		[OPT_PATH] = "-f --format-file" } },
	{ "xxd", ONE_OPERAND | ONLY_LISTED | NO_CLUSTERS | OPTIONS_FIRST, {
		[OPT_FLAG] = "-a -b -e -i -p -ps -u -r -g1 -g2 -g4 -c16 -c32",
		[OPT_TEXT] = "-c -g -l -s" } },
	{ "strings", 0, { 0 }, is_not_options_file },
	{ "less", ASKS_IF_UNKNOWN, {
		[OPT_UNSAFE] = "-o -O -k --log-file --LOG-FILE --lesskey-file --lesskey-src --lesskey-content",
		[OPT_INDIRECT] = "-t -T --tag --tag-file" } },
	{ "command", NO_PATHS | NO_OPERANDS | ONLY_LISTED | OPTIONS_FIRST | MAY_WRITE, {
		[OPT_LISTS] = "-v -V" } },
	{ "date", NO_PATHS, {
		[OPT_ATTACHED] = "-I",
		[OPT_TEXT] = "-d --date --rfc-3339",
		[OPT_PATH] = "-f -r --file --reference",
		[OPT_UNSAFE] = "-s --set" }, is_date_format },
	{ "hostname", NO_PATHS | NO_OPERANDS | ONLY_LISTED, {
		[OPT_FLAG] = "-s -f -d -i -I --short --fqdn" } },
	{ "ps", NO_PATHS, {
		[OPT_TEXT] = "-o -O -p -u -U -C -g -G -t --pid --ppid --user --sort --format" },
	  hides_environments },
	{ "pgrep", NO_PATHS, {
		[OPT_PATH] = "-F --pidfile",
		[OPT_UNSAFE] = "--signal" } },
	{ "rm rmdir rimraf del-cli mkdir touch cp mv chmod chown tee truncate", NOT_A_READER | NAMES_ALL },
};

static const struct program unknown_program = { "", NOT_A_READER };
/* NOLINTEND(bugprone-suspicious-missing-comma) */
/* clang-format on */

/* less also runs +commands, and reads further options from inside one argument. */
static void
check_less(struct eval *eval, struct findings *findings)
{
	for (size_t i = 0; i < findings->args.count; i++) {
		const char *text = findings->args.items[i].text;

		if (text == NULL || name_in("+F +G", text) ||
		    (text[0] == '+' && is_integer(text + 1)))
			continue;
		if (text[0] == '+' ||
		    (text[0] == '-' &&
			(strpbrk(text, "+$ \t") != NULL || strcasestr(text, "--lo") != NULL ||
			    strcasestr(text, "--les") != NULL))) {
			findings_side_effect(findings,
			    "less is given a command or an option that can write files or run programs");
			findings_ask_if_strict(eval, findings, findings->side_effect);
		}
	}
}

/* printf -v sets a variable, and bash evaluates a subscript in its name as code. */
static void
check_printf(struct eval *eval, struct findings *findings)
{
	const struct arg *first = findings->args.items;

	if (findings->args.count > 0 &&
	    (arg_may_be_option(eval, first) || text_starts_with(first->text, "-v")))
		findings_ask_if_unbounded(eval, findings,
		    "printf -v sets a variable, whose name can hold code; start with a literal format");
}

/* As in rm -f "$file". Even if that word is -r, there is then nothing to remove. */
static bool
removes_one_file(const struct args *args)
{
	if (args->count == 0)
		return false;
	for (size_t i = 0; i + 1 < args->count; i++)
		if (!name_in("-f -v -fv -vf --force --verbose --", args->items[i].text))
			return false;

	const struct arg *last = &args->items[args->count - 1];
	const char *variable = strchr(last->word->text, '$');
	if (last->text != NULL || !last->single || variable == NULL)
		return false;
	/* In a shell that find or xargs starts, these stand for every file that it is given. */
	variable += variable[1] == '{' ? 2 : 1;
	return !is_digit(*variable) && !text_starts_with(variable, "REPLY");
}

static const struct program *
find_program(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(programs); i++)
		if (name_in(programs[i].names, name))
			return &programs[i];
	return &unknown_program;
}

void
table_analyze(struct eval *eval, struct findings *findings, const struct shell_state *state)
{
	const char *name =
	    findings->words[0]->literal ? name_of_system_program(findings->words[0]->text) : NULL;
	bool is_git = text_equal(name, "git"), is_find = text_equal(name, "find");
	const struct program *program = is_git || is_find ? &unknown_program : find_program(name);

	for (size_t i = 1; i < findings->count && (program->traits & NO_PATHS); i++)
		findings_add_listing(eval, findings, state, findings->words[i]);
	if (!arguments_matter(program)) {
		findings->reads_only = true;
		return;
	}
	for (size_t i = 1; i < findings->count; i++)
		expand_word(eval, state, findings->words[i], i, &findings->args);
	if (is_git)
		git_analyze(eval, findings);
	else if (is_find)
		find_analyze(eval, findings);
	else if (!forge_analyze(eval, findings, name))
		arguments_analyze(eval, findings, program, name, &findings->dir,
		    findings->args.items, findings->args.count);
	if (text_equal(name, "rm"))
		findings->removes_one_file =
		    eval->contains_anything && removes_one_file(&findings->args);
	if (text_equal(name, "diff"))
		findings_add_links_below(eval, findings);
	if (text_equal(name, "less"))
		check_less(eval, findings);
	if (text_equal(name, "printf"))
		check_printf(eval, findings);
}
