#include "policy/shell/runner_guess.h"

#include "policy/shell/names.h"
#include "policy/shell/wrapper_table.h"

struct runner {
	const char *names;
	const char *after; /* the command follows one of these words; NULL: the program itself */
	size_t operands;   /* that may come first, as taskset's mask does */
	bool appends_arguments;
};

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long lists of names are split over lines. */
static const struct runner runners[] = {
	{ "trap npx pnpx bunx uvx corepack cross-env dotenv dotenvx strace ltrace valgrind chronic "
	  "unbuffer script xvfb-run unshare setpriv prlimit numactl fakeroot torsocks proxychains "
	  "caffeinate hyperfine concurrently entr shx" },
	{ "taskset chrt faketime setarch chroot", NULL, 1 },
	{ "parallel", NULL, 0, true },
	{ "fd fdfind", "-x -X --exec --exec-batch", 0, true },
	{ "npm pnpm yarn bun", "exec dlx x" },
	{ "uv poetry pipenv pdm hatch rye pipx pixi conda mamba micromamba volta devbox", "run" },
	{ "bundle rbenv pyenv asdf opam stack composer fnm", "exec" },
	{ "direnv", "exec", 1 },
	{ "rustup", "run", 1 },
	{ "mise doppler infisical", "--" },
	{ "nix nix-shell", "-c --command --run" },
	{ "python python3", "-m" },
	{ "git", "foreach run --exec -x" },
	{ "tmux", "new new-session new-window split-window send-keys" },
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
/* clang-format on */

static bool
is_option(const struct word *word)
{
	return word->text[0] == '-';
}

/* Any option may take a value, so the word after one may or may not be the program. */
static void
guess_starts(
    struct word *const *words, size_t count, size_t at, size_t operands, struct runner_guess *guess)
{
	for (size_t first = at; at < count && guess->count < RUNNER_MAX_STARTS; at++) {
		const struct word *word = words[at];
		const char *before = at > first ? words[at - 1]->text : "";
		bool may_be_value = before[0] == '-' && strcmp(before, "--") != 0;

		if (is_option(word) ||
		    (word->text[name_length(word->text)] == '=' && strchr(word->text, ' ') == NULL))
			continue;
		if (word->literal || (!may_be_value && operands == 0))
			guess->starts[guess->count++] = at;
		if (!may_be_value && operands-- == 0)
			return;
	}
}

static void
guess_for_shell(struct word *const *words, size_t count, struct runner_guess *guess)
{
	bool has_string = false, is_told = false;
	size_t at = 1;

	for (; at < count && is_one_of(words[at]->text[0], "-+"); at++) {
		const char *text = words[at]->text;

		if (text[1] == '-') {
			has_string |= strcmp(text, "--command") == 0;
			at += name_in("--rcfile --init-file --emulate", text);
			continue;
		}
		has_string |= strchr(text, 'c') != NULL;
		is_told |= strchr(text, 's') != NULL;
		at += strpbrk(text, "oO") != NULL;
	}
	guess->is_shell = true;
	if (has_string && at < count)
		guess->starts[guess->count++] = at;
	guess->reads_input = is_told || at >= count || strcmp(words[at]->text, "/dev/stdin") == 0;
}

struct runner_guess
runner_guess_of(struct word *const *words, size_t count)
{
	const char *name = name_after_slash(words[0]->text);
	struct runner_guess guess = { 0 };

	if (name_in(SHELLS " source .", name))
		guess_for_shell(words, count, &guess);
	for (size_t i = 0; i < COUNT_OF(runners); i++) {
		const struct runner *runner = &runners[i];
		size_t at = 1;

		if (!name_in(runner->names, name))
			continue;
		while (runner->after != NULL && at < count &&
		    !name_in(runner->after, words[at++]->text))
			;
		guess.appends_arguments = runner->appends_arguments;
		guess_starts(words, count, at, runner->operands, &guess);
	}
	return guess;
}
