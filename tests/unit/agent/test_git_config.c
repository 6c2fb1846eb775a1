/* Reading git's config as git does, and telling harmless changes to it from others. */
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "agent/contain/guards/settings.h"
#include "lib/format/git_config.h"
#include "lib/os/file.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

#define ROUNDS 400

/* Newer versions of git keep a tab within a value, where older ones put a space. */
static void
blur_spaces(struct buf *text)
{
	for (size_t i = 0; i < text->length; i++)
		if (text->data[i] == '\t' || text->data[i] == '\r')
			text->data[i] = ' ';
}

static bool
ask_git(const struct buf *text, struct buf *list)
{
	char *words[] = { "git", "config", "-f", "config", "--list", "-z", NULL };
	int fd = open("config", O_WRONLY | O_CREAT | O_TRUNC, 0600), status;
	posix_spawn_file_actions_t actions;
	struct error err;
	pid_t pid;

	assert_int_equal(file_write_all(fd, buf_text(text), text->length), 0);
	close(fd);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, 1, "list", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	posix_spawn_file_actions_addopen(&actions, 2, "/dev/null", O_WRONLY, 0);
	assert_int_equal(posix_spawnp(&pid, "git", &actions, NULL, words, environ), 0);
	posix_spawn_file_actions_destroy(&actions);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(file_read("list", MIB(1), list, &err), 0);
	return status == 0;
}

static void
roll_config(struct buf *text)
{
	static const char *const headers[] = { "[core]", "[Core]\n", "[a.B]", "[a \"B.c\"]\n",
		"[a\t \"x\\\"\\\\\\y]\"]", "[ \"\"]", "# [x]\n", "\r\n", " ", NULL };
	static const char *const names[] = { "k", "Pager", "a-1", NULL };
	static const char *const values[] = { "v", "V w", " ", "\t", "\"a ;#\"", "\"\"", "\\n",
		"\\t", "\\b", "\\\\", "\\\"", "\\\n", "\\\r\n", "\r", ";", "#", "=", "[b]",
		"\xc3\xa9", "\v", "\f", NULL };
	static const char *const noise[] = { "[", "]", "\"", "\\", "\n", "\r", " ", ".", "_", "1",
		"=", "#", "\v", "\xef", UTF8_BOM, NULL };

	buf_puts(text, roll(8) == 0 ? UTF8_BOM : "");
	for (size_t lines = 1 + roll(4); lines > 0; lines--) {
		roll_text(text, headers, 2);
		roll_text(text, noise, roll(8) == 0);
		buf_puts(text, names[roll(COUNT_OF(names) - 1)]);
		roll_text(text, noise, roll(8) == 0);
		if (roll(5) > 0) {
			buf_puts(text, roll(2) == 0 ? "=" : " \t= ");
			roll_text(text, values, 5);
			roll_text(text, noise, roll(4) == 0);
		}
		buf_puts(text, lines == 1 && roll(2) == 0 ? "" : "\n");
	}
	if (roll(8) == 0)
		buf_truncate(text, roll(text->length));
}

static void
test_it_agrees_with_git(void **state UNUSED)
{
	size_t valid = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct buf text = { 0 }, ours = { 0 }, theirs = { 0 };
		struct git_config config;

		roll_config(&text);
		bool parsed = git_config_parse(buf_text(&text), text.length, &config);
		for (size_t i = 0; i < config.count; i++) {
			buf_puts(&ours, config.settings[i].key);
			if (config.settings[i].value != NULL)
				buf_printf(&ours, "\n%s", config.settings[i].value);
			buf_putc(&ours, '\0');
		}
		bool accepted = ask_git(&text, &theirs);
		blur_spaces(&ours);
		blur_spaces(&theirs);
		if (parsed != accepted ||
		    (parsed &&
			(ours.length != theirs.length ||
			    memcmp(buf_text(&ours), buf_text(&theirs), ours.length) != 0)))
			fail_msg("git reads otherwise: %s", text_escaped(buf_text(&text), KIB(1)));
		valid += parsed;
		git_config_clear(&config);
		buf_free(&text);
		buf_free(&ours);
		buf_free(&theirs);
	}
	assert_in_range(valid, ROUNDS / 2, ROUNDS - ROUNDS / 10);
}

static void
test_it_rejects_a_nul(void **state UNUSED)
{
	static const char text[] = "[core \"pager\0\"]\nname = x\n";
	struct git_config config;

	assert_false(git_config_parse(text, sizeof(text) - 1, &config));
}

static void
expect(bool is_new, const char *before, const char *after, const char *expected)
{
	struct reach reach = { .root = "/nonexistent/app", .home = "/nonexistent" };
	struct settings_owner owner = { &reach, "/nonexistent/app/.git", is_new };
	char *objection =
	    settings_objection(&owner, &(struct buf){ (char *)before, strlen(before) },
		&(struct buf){ (char *)after, strlen(after) });

	assert_string_equal(objection == NULL ? "" : objection, expected);
	free(objection);
}

#define ORIGIN "[remote \"origin\"]url=https://a.test/r\n"

static void
test_only_harmless_settings_may_differ(void **state UNUSED)
{
	expect(false, ORIGIN, "[user]name=A\n" ORIGIN "[branch \"a\"]remote=origin\nmerge=b", "");
	expect(false, ORIGIN, ORIGIN "[branch \"a\"]remote=orig", "setting branch.a.remote in");
	expect(false, ORIGIN, ORIGIN "[branch.a]pushRemote=../x", "setting branch.a.pushremote in");
	expect(false, ORIGIN, "[user]name=A", "removing remote.origin.url from");
	expect(false, ORIGIN, "[remote \"origin\"]url=b", "setting remote.origin.url in");
	expect(false, ORIGIN, ORIGIN "fetch=+refs/heads/*:refs/remotes/origin/*", "");
	expect(false, ORIGIN, ORIGIN "fetch=+refs/*:refs/*", "setting remote.origin.fetch in");
	expect(false, ORIGIN, ORIGIN "[remote \"b\"]fetch=a:refs/remotes/b",
	    "setting remote.b.fetch in");
	expect(false, "", "[user]name=A\\\n[core]pager=x", "");
	expect(false, "", "[user]name=A #\\\n[CORE]Pager=x", "setting core.pager in");
	expect(false, "", "[user \"x\"]name=A", "setting user.x.name in");
	expect(false, "", "[submodule \"a\"]update=!x", "setting submodule.a.update in");
	expect(false, "", "[core]worktree=../x", "setting core.worktree in");
	expect(false, "", "[core", "writing settings that cannot be checked to");
	expect(
	    false, "[core]pager=a\npager=b", "[core]pager=b\npager=a", "removing core.pager from");
}

static void
test_a_clone_gets_plain_remotes(void **state UNUSED)
{
	expect(true, "", ORIGIN "mirror\n[remote \"b\"]url=git@a.test:r\nurl=/srv/r", "");
	expect(true, "", "[remote \"o\"]url=ext::sh -c x", "setting remote.o.url in");
	expect(true, "", "[remote \"o\"]url=helper://x", "setting remote.o.url in");
	expect(true, "", "[remote \"o\"]url=ssh://-oProxyCommand=x/r", "setting remote.o.url in");
	expect(true, "", ORIGIN "uploadpack=x", "setting remote.origin.uploadpack in");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_it_agrees_with_git),
		cmocka_unit_test(test_it_rejects_a_nul),
		cmocka_unit_test(test_only_harmless_settings_may_differ),
		cmocka_unit_test(test_a_clone_gets_plain_remotes),
	};

	return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
