#include "policy/grants/actions.h"

#include "lib/text.h"
#include "policy/grants/services.h"
#include "policy/shell/names.h"
#include "policy/shell/runner_guess.h"

#define MAX_NAME_WORDS 12
#define EXACT 0

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long lists of names are split over lines. */

/* Their arguments say what is lost, sent, revealed or run. */
static const char exact_programs[] =
    "rm rmdir unlink shred rimraf del-cli trash mv cp ln install dd tee truncate chmod chown chgrp "
    "find fd fdfind sed awk gawk mawk patch tar unzip ed ex vi vim nvim emacs "
    "kill pkill killall mount umount systemctl service launchctl crontab at shutdown reboot "
    "curl wget http https xh nc ncat netcat socat telnet ftp rclone rsync scp sftp ssh autossh "
    "sshpass mosh ssh-add ssh-copy-id ssh-keygen gh glab "
    "gpg pass op vault secret-tool security openssl printenv "
    "psql mysql mariadb sqlite3 duckdb mongo mongosh redis-cli dropdb "
    "sudo doas su env xargs nohup setsid exec eval watch flock busybox timeout time nice ionice "
    "stdbuf command builtin tmux screen open xdg-open source . export declare typeset local "
    "readonly unset let set shopt alias enable hash trap mapfile readarray printf";

/* Their first operand is a script, and their options may hold code. */
static const char interpreters[] =
    "bash sh dash zsh ksh mksh fish csh tcsh ash rbash pwsh node nodejs tsx ts-node bun deno python "
    "pypy ruby perl php lua luajit Rscript R julia elixir osascript";

/* They have no subcommands. */
static const char plain_programs[] =
    "pytest jest vitest mocha rspec phpunit ctest tsc eslint prettier mypy pyright black flake8 "
    "pylint rubocop shellcheck gofmt rustfmt clang-format clang-tidy cc gcc g++ clang clang++ rustc "
    "javac mkdir touch mktemp";

/* Each of their operands is a task of its own. */
static const char task_runners[] = "make gmake just task rake ninja mvn mvnw gradle gradlew";

static const char exact_subcommands[] =
    "rm remove delete destroy prune purge drop reset wipe exec x dlx eval shell config token";

/* Any other subcommand of git may discard work or change what git runs. */
static const struct {
	const char *names;
	const char *verbs;      /* one of these must follow; "-" stands for none. NULL: it has none */
	const char *exact_with; /* options */
} git_commands[] = {
	{ "add commit init apply format-patch" },
	{ "merge cherry-pick revert am", NULL, "--abort --skip" },
	{ "rebase", NULL, "--abort --skip -x --exec" },
	{ "mv", NULL, "-f --force" },
	{ "branch tag", NULL, "-d -D -f -M -C --delete --force" },
	{ "switch", NULL, "-f -C --force --force-create --discard-changes" },
	{ "checkout", "-b", "-f -B -p -- --force --patch --ours --theirs --pathspec-from-file" },
	{ "stash", "- push pop apply" },
	{ "worktree", "add", "-f -B --force" },
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
/* clang-format on */

static const char *
text_at(const struct findings *findings, size_t index)
{
	return index < findings->count ? findings->words[index]->text : "";
}

/* Also in a cluster of letters, and shortened. */
static bool
is_among_options(const char *options, const char *text)
{
	size_t length = strcspn(text, "=");

	if (text[0] != '-')
		return false;
	if (text[1] == '-')
		return name_in_n(options, text, length) ||
		    (length > 2 && name_abbreviates(options, text, length));
	for (const char *at = text + 1; *at != '\0'; at++)
		if (name_in_n(options, (const char[]){ '-', *at }, 2))
			return true;
	return false;
}

/* This and the next two return the index after the words that name the action, or EXACT. */
static size_t
git_name_end(const struct findings *findings, size_t at)
{
	while (name_in("-C -P --no-pager", text_at(findings, at)))
		at += text_equal(text_at(findings, at), "-C") ? 2 : 1;
	for (size_t i = 0; i < COUNT_OF(git_commands); i++) {
		const char *verbs = git_commands[i].verbs, *next = text_at(findings, at + 1);
		const char *options = git_commands[i].exact_with;

		if (!name_in(git_commands[i].names, text_at(findings, at)))
			continue;
		for (size_t k = at + 1; k < findings->count; k++)
			if ((!findings->words[k]->literal && (verbs != NULL || options != NULL)) ||
			    is_among_options(options, text_at(findings, k)))
				return EXACT;
		if (name_in(verbs, next))
			return at + 2;
		return verbs == NULL || (name_in(verbs, "-") && (*next == '\0' || *next == '-'))
		    ? at + 1
		    : EXACT;
	}
	return EXACT;
}

static bool
names_file(const char *text)
{
	return strpbrk(text, "/. \t\n") != NULL;
}

/* A word after an option may be its value, so the subcommand is only certain one word later. */
static size_t
subcommand_end(const struct findings *findings, size_t at)
{
	if (names_file(text_at(findings, at)) && text_at(findings, at)[0] != '-')
		return at;
	for (bool may_be_value = false; at < findings->count; at++) {
		const char *text = text_at(findings, at);

		if (name_in(exact_subcommands, text))
			return EXACT;
		if (text[0] != '-' && !may_be_value &&
		    !name_in("run run-script workspace tool pip", text))
			return at + 1;
		may_be_value = text[0] == '-' && strchr(text, '=') == NULL;
	}
	return at;
}

/* As python3.12 is python. */
static bool
is_interpreter(const char *name)
{
	return name_in_n(interpreters, name, strcspn(name, DIGITS));
}

static size_t
name_end(const struct findings *findings, size_t at)
{
	const char *program = text_at(findings, at), *name = name_after_slash(program);
	const char *next = text_at(findings, at + 1);
	struct findings rest = { .words = findings->words + at, .count = findings->count - at };

	if (at >= MAX_NAME_WORDS || name_in_n(exact_programs, name, strcspn(name, "@")) ||
	    text_starts_with(name, "git-") || strpbrk(program, " \t\n;") != NULL ||
	    services_knows(name))
		return EXACT;
	if (text_equal(name, "git"))
		return git_name_end(findings, at + 1);

	/* npx and uv run are named with what they run, if it is certain which word that is. */
	struct runner_guess guess = runner_guess_of(rest.words, rest.count);
	if (guess.count > 0) {
		size_t start = guess.starts[0];

		for (size_t i = 1; i < start; i++)
			if (rest.words[i]->text[0] == '-' &&
			    !name_in("-m -y --yes --", rest.words[i]->text))
				return EXACT;
		return guess.is_shell || guess.appends_arguments ? EXACT
								 : name_end(findings, at + start);
	}
	if (is_interpreter(name) &&
	    (*next == '\0' || *next == '-' || text_starts_with(next, "/dev/")))
		return EXACT;
	if (is_interpreter(name) && (!name_in("bun deno", name) || names_file(next)))
		return at + 2;
	if (name_in(task_runners, name))
		return findings->count;
	return name_in(plain_programs, name) ? at + 1 : subcommand_end(findings, at + 1);
}

/* How many of its first words the regex needs to be found, or EXACT if it is found otherwise. */
static size_t
matched_end(struct eval *eval, const struct findings *findings, const struct pattern *asking)
{
	struct buf text = { 0 };
	size_t end = EXACT;

	for (size_t i = 0; i < findings->count && i < MAX_NAME_WORDS && end == EXACT; i++) {
		const char *word = text_at(findings, i);
		const char *bare = i == 0 ? name_of_system_program(word) : NULL;

		buf_printf(&text, i > 0 ? " %s" : "%s", bare != NULL ? bare : word);
		if (pattern_found(asking, buf_text(&text), text.length, &eval->regex_budget))
			end = i + 1;
	}
	buf_free(&text);
	return end;
}

/* What only tunes a task, as -j4 and V=1 do. */
static bool
tunes_task(const struct findings *findings, size_t index)
{
	const char *text = text_at(findings, index);

	return text_starts_with(text, "-j") || is_integer(text) ||
	    name_in("-s -k -q --silent --quiet", text) ||
	    (name_length(text) > 0 && text[name_length(text)] == '=' &&
		strpbrk(text, " \t\n$;") == NULL);
}

static const char *
program_name(struct eval *eval, const struct findings *findings)
{
	const char *program = text_at(findings, 0);

	if (name_of_system_program(program) != NULL)
		return name_of_system_program(program);

	/* ./test.sh is another program in each folder. */
	const struct path *path = paths_resolve(eval, &findings->dir, program);
	if (path->real == NULL || findings->words[0]->has_tilde)
		return NULL;
	return path->outside ? path->name : arena_printf(&eval->arena, "./%s", path->name);
}

const struct grant_scope *
actions_scope(struct eval *eval, const struct findings *findings, const struct pattern *asking)
{
	const char *name = name_after_slash(text_at(findings, 0));

	if (services_knows(name))
		return services_scope(eval, findings);

	size_t end = name_end(findings, 0);
	size_t matched = asking != NULL ? matched_end(eval, findings, asking) : 1;
	const char *program =
	    end != EXACT && matched != EXACT ? program_name(eval, findings) : NULL;
	struct buf text = { 0 };

	end = matched > end ? matched : end;
	if (program == NULL || end > MAX_NAME_WORDS)
		return NULL;
	for (size_t i = 0; i < end; i++)
		if (!findings->words[i]->literal || strchr(text_at(findings, i), '\n') != NULL)
			return NULL;
	text_shell_quote(&text, program);
	for (size_t i = 1; i < end; i++) {
		if (i >= matched && name_in(task_runners, name) && tunes_task(findings, i))
			continue;
		buf_putc(&text, ' ');
		text_shell_quote(&text, text_at(findings, i));
	}
	return eval_action_scope(eval, arena_take(&eval->arena, &text),
	    name_in(task_runners, name) ? "with any variables" : "with any arguments");
}
