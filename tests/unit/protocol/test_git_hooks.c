/* Which hooks are found, in repositories that are laid out here as git would. */
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "protocol/git/hooks.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

static char home[] = "/tmp/signalbox-hooks-XXXXXX";

static void
put(const char *name, const char *text, mode_t mode)
{
	char *path = path_join(home, name), *folder = path_parent(path);
	struct error err;

	assert_int_equal(file_make_folders(folder, 0700, &err), 0);

	FILE *file = xcheck(fopen(path, "we"));
	fputs(text, file);
	fclose(file);
	assert_int_equal(chmod(path, mode), 0);
	free(folder);
	free(path);
}

static void
expect_hooks(const char *folder, const char *expected)
{
	char *path = path_join(home, folder);
	json_t *hooks = git_hooks_observe(path);
	char *found = json_format_sorted(hooks);

	assert_string_equal(found, expected);
	free(found);
	json_decref(hooks);
	free(path);
}

static void
in_the_git_directory(void **state UNUSED)
{
	put("a/.git/HEAD", "", 0600);
	put("a/.git/hooks/pre-push.sample", "", 0700);
	put("a/.git/hooks/pre-commit", "", 0600);
	expect_hooks("a", "[]");
	put("a/.git/hooks/pre-push", "", 0700);
	expect_hooks("a/src", "[\"pre-push\"]");

	put("tree/.git", "gitdir: ../a/.git/worktrees/tree\n", 0600);
	put("a/.git/worktrees/tree/commondir", "../..\n", 0600);
	expect_hooks("tree", "[\"pre-push\"]");
}

static void
through_includes_and_remotes(void **state UNUSED)
{
	put("b/.git/HEAD", "", 0600);
	put("b/.git/config",
	    "[remote \"o\"]\n\turl = ../far\n\turl = box:a\n[include]\npath = ~/more\n", 0600);
	put("far.git/HEAD", "", 0600);
	put("far.git/refs/x", "", 0600);
	put("far.git/hooks/update", "", 0700);
	put("b/own/pre-push", "", 0700);
	expect_hooks("b", "[\"update\"]");
	put("more", "[core] hooksPath = own\n", 0600);
	expect_hooks("b", "[\"pre-push\",\"update\"]");
}

static void
what_cannot_be_followed_is_unknown(void **state UNUSED)
{
	static const char *const configs[] = { "[include]\npath = config\n",
		"[core]\nhooksPath = \"a\n", "[hook \"a\"]\ncommand = ./a\n",
		"[core]\nhooksPath = ~other/a\n", "[include]\npath = .\n" };

	put("c/.git/HEAD", "", 0600);
	for (size_t i = 0; i < COUNT_OF(configs); i++) {
		put("c/.git/config", configs[i], 0600);
		expect_hooks("c", "null");
	}
}

static void
a_hooks_path_is_found_in_any_spelling(void **state UNUSED)
{
	static const char *const others[] = { "[user]\n", "\tname = a # b\n", "# hooksPath = x\n",
		"\n", "bare\n", "[branch \"a]b\"]\r\n", "url = \\\n [core] hooksPath = %\n", NULL };
	static const char *const starts[] = {
		"[core]\n\thooksPath = ", "[CORE] HOOKSPATH=", "[core]\r\nhookspath\t=\t"
	};
	static const char *const values[] = { ".husky/a b", "\".husky/a b\" ; c",
		".husky/\"a b\"\r", "~/d/.husky/a b # c" };

	put("d/.git/HEAD", "", 0600);
	put("d/.husky/a b/pre-push", "", 0700);
	for (int i = 0; i < 200; i++) {
		struct buf text = { 0 };
		bool is_set = roll(2) == 0;

		roll_text(&text, others, 6);
		if (is_set)
			buf_printf(&text, "%s%s\n", starts[roll(COUNT_OF(starts))],
			    values[roll(COUNT_OF(values))]);
		roll_text(&text, others, 6);
		put("d/.git/config", buf_text(&text), 0600);
		expect_hooks("d", is_set ? "[\"pre-push\"]" : "[]");
		buf_free(&text);
	}
}

static int
remove_entry(
    const char *path, const struct stat *status UNUSED, int kind UNUSED, struct FTW *at UNUSED)
{
	return remove(path);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(in_the_git_directory),
		cmocka_unit_test(through_includes_and_remotes),
		cmocka_unit_test(what_cannot_be_followed_is_unknown),
		cmocka_unit_test(a_hooks_path_is_found_in_any_spelling),
	};

	setenv("HOME", xcheck(mkdtemp(home)), 1);
	unsetenv("XDG_CONFIG_HOME");
	unsetenv("GIT_CONFIG_GLOBAL");
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	nftw(home, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return failed;
}
