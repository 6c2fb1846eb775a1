/* An agent definition's patterns, on shell lines. */
#include <string.h>

#include "agent/chat/defs/permissions.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

#define ONLY_GREP "{'*': deny, 'grep *': allow, 'git diff *': allow, 'find *': allow}"
#define NO_RM "{'rm *': deny, 'git push *': deny}"

static enum permission
judge_call(const char *patterns, const char *tool, json_t *arguments_take)
{
	char *yaml = xasprintf("permission: {bash: %s}", patterns);
	json_t *profiles = json_build("[{}]");
	struct node front;
	struct error err;

	assert_int_equal(node_parse("test", yaml, strlen(yaml), &front, &err), 0);
	assert_int_equal(permissions_read(json_array_get(profiles, 0), &front, &err), 0);
	enum permission verdict = permissions_judge(NULL, profiles, tool, arguments_take);

	node_clear(&front);
	json_decref(profiles);
	json_decref(arguments_take);
	free(yaml);
	return verdict;
}

static enum permission
judge(const char *patterns, const char *line)
{
	return judge_call(patterns, "agent_execute_command", json_build("{ss}", "command", line));
}

static void
expect(const char *patterns, enum permission wanted, const char *const *lines)
{
	for (; *lines != NULL; lines++)
		if (judge(patterns, *lines) != wanted)
			fail_msg("%s gives %d for: %s", patterns, judge(patterns, *lines), *lines);
}

#define EXPECT(patterns, wanted, ...) \
	expect(patterns, wanted, (const char *[]){ __VA_ARGS__, NULL })

static void
an_allowed_command_runs_however_it_is_written(void **state UNUSED)
{
	EXPECT(ONLY_GREP, PERMISSION_ALLOW, "grep -E 'a|b' f", "grep \"(a;b)\" f", "grep a\\&b f",
	    "grep '$(rm x)' f", "'grep' a f", "/usr/bin/grep a f", "grep a f 2>&1 >out",
	    "<f grep a", "LC_ALL=C grep a f", "grep a f # and; rm x", "grep a \\\n f",
	    "grep a <<'EOF'\nrm x; $(rm y)\nEOF", "grep \"$(grep a f)\" g",
	    "cd src && grep a f || true", "for f in *.c; do grep a \"$f\"; done",
	    "while read -r x; do grep $x f; done <list", "if [ -f f ]; then grep a f; fi",
	    "x=1; { grep $((x + 1)) f; }", "time grep a f", "timeout -s KILL 5 grep a f",
	    "env -u A B=1 grep a f", "find . | xargs -0 -n1 grep a", "find . -exec grep a {} +",
	    "bash -lc 'grep a f | grep b'", "zsh -c 'grep a f'", "git -C api --no-pager diff",
	    "GIT_PAGER=cat git diff", "cd src");
	EXPECT(NO_RM, PERMISSION_ALLOW, "echo 'a; rm x'", "cat <<EOF\nrm x\nEOF", "command -v rm",
	    "git commit -m \"$(cat <<'EOF'\nfix (rm x)\nEOF\n)\"", "ls $HOME", "git log $X",
	    "bash script.sh", "bash --version", "PATH=bin:$PATH make", "bash <<'EOF'\nls\nEOF");
}

static void
a_denied_command_is_found_wherever_it_stands(void **state UNUSED)
{
	static const char *const lines[] = { "grep a f; rm x", "grep $(rm x) f",
		"grep \"`rm x`\" f", "grep a <(rm x)", "grep a <<EOF\n$(rm x)\nEOF",
		"grep a >$(rm x)", "grep ${a:-$(rm x)}", "grep $(( $(rm x) ))", "a=$(rm x)",
		"A=1 rm x", ">f rm x", "grep=1 rm x", "'rm' x", "r\\m x", "/bin/rm x", "./rm x",
		"! rm x", "{ rm x; }", "for f in a; do rm $f; done", "for f in $(rm x); do :; done",
		"until rm x; do :; done", "if true; then rm x; fi", "case a in a) rm x;; esac",
		"[[ $(rm x) ]]", "f() { rm x; }", "time rm x", "env -i A=1 rm x",
		"timeout 5 nice -n 3 rm x", "sudo -u me rm x", "nohup rm x &", "command rm x",
		"exec rm x", "xargs rm", "xargs -I{} rm {}",
		"find . -exec grep a {} \\; -exec rm {} +", "sh -ec 'rm x'", "zsh -lc 'rm x'",
		"eval rm x", "flock f -c 'rm x'", "watch -n1 'rm x'", "bash <<EOF\nrm x\nEOF",
		"env -S 'rm x'", "sh <<<'rm x'", "trap 'rm x' EXIT", "npx -y rm x",
		"taskset 1 rm x", "GIT_EXTERNAL_DIFF='rm x' git diff", "export PAGER='rm x'",
		"git -C api push", "git -c a=b push origin", NULL };

	expect(ONLY_GREP, PERMISSION_DENY, lines);
	expect(NO_RM, PERMISSION_DENY, lines);
	EXPECT(ONLY_GREP, PERMISSION_DENY, "./grep a", "PATH=. grep a", "> f", "sudo grep a",
	    "git -c core.pager=x diff", "$X", "grep 'a");
}

static void
what_could_be_a_denied_command_asks(void **state UNUSED)
{
	EXPECT(NO_RM, PERMISSION_ASK, "$X x", "git $X", "git pu$X", "{rm,x}", "/bin/r? x",
	    "echo rm x | sh", "bash -c \"ls $X\"", "env -C src rm x", "xargs git", "ls ${x@P}",
	    "x='a[$(rm x)]'; ((x))", "ls; rm x; ls 'a");
	EXPECT("{'*': allow}", PERMISSION_ALLOW, "$X", "echo ls | sh");

	struct buf branching = { 0 };
	for (int i = 0; i < 2000; i++)
		buf_puts(&branching, "npx -a ");
	EXPECT(NO_RM, PERMISSION_ASK, branching.data);
	buf_free(&branching);
}

static void
a_pattern_may_spell_out_more_than_the_words(void **state UNUSED)
{
	EXPECT("{'*': deny, 'CI=1 timeout 9 npm *': allow, 'echo \"hi\"': allow}", PERMISSION_ALLOW,
	    "CI=1 timeout 9 npm test", "echo \"hi\"");
	EXPECT("{'* > *': deny, 'timeout *': deny, 'cd /*': deny}", PERMISSION_DENY, "ls > f",
	    "{ ls; } > f", "timeout 1 ls", "cd /etc");
	EXPECT("{'rm *': deny, 'timeout *': allow, '* --help': allow}", PERMISSION_DENY,
	    "timeout 1 rm x", "rm x > --help");
	EXPECT("{'*': deny, 'uv run *': allow}", PERMISSION_ALLOW, "uv run --with a pytest");
	EXPECT("deny", PERMISSION_DENY, "cd src", "x=1", "");
}

static void
other_ways_to_give_a_command_count(void **state UNUSED)
{
	assert_int_equal(judge_call(ONLY_GREP, "agent_execute_command",
			     json_build("{ss sb}", "command", "grep a|b f", "shell", false)),
	    PERMISSION_ALLOW);
	assert_int_equal(judge_call(ONLY_GREP, "agent_execute_command",
			     json_build("{ss s{ss}}", "command", "grep a", "env", "PATH", ".")),
	    PERMISSION_DENY);
	assert_int_equal(
	    judge_call(NO_RM, "terminal_input", json_build("{ss}", "text", "ls; rm x\n")),
	    PERMISSION_DENY);
	assert_int_equal(judge_call(NO_RM, "terminal_input", json_build("{ss}", "text", "f(1)\n")),
	    PERMISSION_ALLOW);
	assert_int_equal(
	    judge_call(NO_RM, "terminal_input", json_build("{ss}", "text", "if :; then rm x\n")),
	    PERMISSION_ASK);
}

static void
no_text_after_a_denied_command_lets_it_through(void **state UNUSED)
{
	static const char *const pieces[] = { " ", "'", "\"", "$(", ")", "`", ";", "|", "\n", "<<E",
		"E", "env ", "sh -c ", "eval ", "xargs ", "find -exec ", "-", "-n", "PAGER=", "{}",
		"$x", "timeout ", "trap ", "git -C", "flock ", NULL };

	for (int round = 0; round < 5000; round++) {
		struct buf line = { 0 };

		buf_puts(&line, "rm x\n");
		roll_text(&line, pieces, 12);
		if (judge(NO_RM, line.data) == PERMISSION_ALLOW)
			fail_msg("allowed: %s", line.data);
		buf_free(&line);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_allowed_command_runs_however_it_is_written),
		cmocka_unit_test(a_denied_command_is_found_wherever_it_stands),
		cmocka_unit_test(what_could_be_a_denied_command_asks),
		cmocka_unit_test(a_pattern_may_spell_out_more_than_the_words),
		cmocka_unit_test(other_ways_to_give_a_command_count),
		cmocka_unit_test(no_text_after_a_denied_command_lets_it_through),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
