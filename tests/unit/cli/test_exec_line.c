/* A wrapped line names the running program, so this one also plays `signalbox exec` to real shells.
 */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/exec/line.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

#define TICKET "0123456789abcdef01234567"
#define STATE_DIR "/home/o'neil/my $tate"
#define FAKE_STATUS 7

/* Should a shell ever run one of these, it only prints. */
static const char *const pieces[] = { "'", "'", "\"", "\\", "\n", "\r\n", "\t", " ", "!", "!!", "$",
	"$HOME", "$(echo ran)", "`echo ran`", "--help", "-", "--", "*", "~", "#", ";", "&&", "|",
	"(", ")", "{a,b}", "=x", "é", "\x01", "word", " cd ", NULL };

static const struct invocation invocation = { .hub_url = (char *)"http://[::1]:9876",
	.state_dir = (char *)STATE_DIR };

static int
play_exec(int argc, char **argv)
{
	printf("%s|%s|", argv[5], argv[argc - 1]);
	if (text_equal(argv[6], "--tell-cwd"))
		file_write_all(3, "/usr/.", 6);
	return FAKE_STATUS;
}

static char *
output_of(const char *shell, const char *script)
{
	struct buf output = { 0 };
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	pid_t child = fork();

	if (child == 0) {
		dup2(ends[1], STDOUT_FILENO);
		if (shell != NULL && chdir("/") == 0)
			execle(shell, shell, "-fc", script, NULL,
			    (const char *[]){ "ASAN_OPTIONS=detect_leaks=0", NULL });
		_exit(127);
	}
	close(ends[1]);
	assert_int_equal(file_read_open(ends[0], MIB(1), &output), 0);
	close(ends[0]);
	waitpid(child, NULL, 0);
	return buf_take(&output);
}

static void
expect_in_shells(const char *command, bool keeps_cwd)
{
	static const char *const shells[] = { "bash", "zsh" };
	char *line = exec_line_wrap(&invocation, TICKET, command, keeps_cwd);
	char *script = xasprintf("chpwd() { echo hook; }; cd() { echo function; }; %s\n"
				 "printf '%%s %%s' $? \"$PWD\"",
	    line);
	char *wanted = xasprintf("%s|%s|%d %s", STATE_DIR, command, FAKE_STATUS,
	    keeps_cwd && strstr(command, " cd ") != NULL ? "/usr" : "/");

	for (size_t i = 0; i < COUNT_OF(shells); i++) {
		char *shell = path_find_program(shells[i]);

		if (shell == NULL && i > 0)
			continue;
		char *got = output_of(shell, script);

		assert_string_equal(got, wanted);
		free(got);
		free(shell);
	}
	free(wanted);
	free(script);
	free(line);
}

static void
any_command_reaches_exec_and_unwraps(void **state UNUSED)
{
	for (int round = 0; round < 5000; round++) {
		struct buf command = { 0 };

		roll_text(&command, pieces, 20);
		char *line = exec_line_wrap(&invocation, TICKET, command.data, round % 2);
		char *inner = exec_line_unwrap(line);

		assert_non_null(inner);
		assert_string_equal(inner, command.data);
		if (round < 40)
			expect_in_shells(command.data, round % 2);
		free(inner);
		free(line);
		buf_free(&command);
	}
}

static void
the_longest_command_fits_one_argument(void **state UNUSED)
{
	struct buf command = { 0 };

	while (command.length < KIB(64) - 16)
		buf_puts(&command, "echo 'a' \"$b\";\n");
	expect_in_shells(command.data, true);
	buf_free(&command);
}

static void
only_a_change_of_folder_gets_the_long_form(void **state UNUSED)
{
	static const struct {
		const char *command;
		bool is_long;
	} cases[] = { { "cd a", true }, { "make&&cd", true }, { "pushd a", true },
		{ ". ./env.sh", true }, { "x; source y", true }, { "eval \"$(z)\"", true },
		{ "git add . && git status", false }, { "ls .", false },
		{ "cat abcd cd.txt", false } };

	for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
		char *line = exec_line_wrap(&invocation, TICKET, cases[i / 2].command, i % 2);

		assert_int_equal(line[0] == '{', i % 2 && cases[i / 2].is_long);
		assert_non_null(strstr(line, " exec --hub "));
		assert_null(strchr(line, '\\'));
		free(line);
	}
}

static void
only_a_line_that_is_nothing_else_unwraps(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "signalbox exec made-up 'ls -l'", "ls -l" },
		{ " /opt/bin/signalbox exec --hub=x --state-dir y -- T \"ls\"\n", "ls" },
		{ "command '/my tools/signalbox' exec T ls", "ls" },
		{ "command", NULL },
		{ "signalbox exec T 'ls'; pwd", NULL },
		{ "signalbox exec T 'ls'&&pwd", NULL },
		{ "signalbox exec T 'ls'>out", NULL },
		{ "signalbox exec T\nls", NULL },
		{ "signalbox exec --hub \"$(pwd)\" T 'ls'", NULL },
		{ "A=b signalbox exec T 'ls'", NULL },
		{ "signalbox exec T 'ls", NULL },
		{ "signalbox exec 'ls'", NULL },
		{ "signalbox exec --hub", NULL },
		{ "notsignalbox exec T 'ls'", NULL },
		{ "signalbox", NULL },
		{ "", NULL },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *inner = exec_line_unwrap(cases[i][0]);

		assert_string_equal(
		    inner != NULL ? inner : "(none)", cases[i][1] != NULL ? cases[i][1] : "(none)");
		free(inner);
	}
}

static void
rights_are_asked_for_in_the_first_lines(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "# contained: false\nls", "{\"contained\":false}" },
		{ "\n  #Sandbox :False \r\nls", "{\"sandbox\":false}" },
		{ "# sandbox: false\n# contained: false\nls",
		    "{\"contained\":false,\"sandbox\":false}" },
		{ "ls\n# contained: false", "{}" },
		{ "# contained: true\nls", "{}" },
		{ "# contained: false is not needed\nls", "{}" },
		{ "#", "{}" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		json_t *arguments = json_object();

		exec_line_read_rights(cases[i][0], arguments);
		char *got = json_format_sorted(arguments);

		assert_string_equal(got, cases[i][1]);
		free(got);
		json_decref(arguments);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_command_reaches_exec_and_unwraps),
		cmocka_unit_test(the_longest_command_fits_one_argument),
		cmocka_unit_test(only_a_change_of_folder_gets_the_long_form),
		cmocka_unit_test(only_a_line_that_is_nothing_else_unwraps),
		cmocka_unit_test(rights_are_asked_for_in_the_first_lines),
	};

	if (argc > 7 && text_equal(argv[1], "exec"))
		return play_exec(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
