/* Verdicts on shell lines: the model-labelled cases, then what docs/judging.md promises. */
#include "lib/shell_words.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"

#define ANY_TOOL(action) "- {match: {tool: '.*'}, action: " action "}\n"
#define RULE(regex, action) "- {match: {command: '" regex "'}, action: " action "}\n"

/* As `policy explain` asks: nobody expands the globs. */
static void
run_cases(const char *policy_file, const char *cases_file, size_t at_least)
{
	struct policy *policy = load_file(policy_file);
	char *text = read_source(cases_file), *rest = text;
	size_t count = 0;
	struct error err;

	for (char *line; (line = strsep(&rest, "\n")) != NULL && *line != '\0'; count++) {
		const char *root = strstr(line, "ROOT");
		char *filled = root != NULL
		    ? xasprintf("%.*s" ROOT "%s", (int)(root - line), line, root + 4)
		    : xstrdup(line);
		json_t *example = xcheck(json_parse(filled, strlen(filled), &err));
		struct policy_question question = question_of("terminal_exec", example);
		struct judgement judgement;

		question.facts_checked = false;
		policy_judge(policy, &question, &judgement);
		if (!text_equal(json_get_text(example, "verdict"), verdict_name(judgement.verdict)))
			fail_msg(
			    "%s: %s (%s)", line, verdict_name(judgement.verdict), judgement.reason);
		judgement_clear(&judgement);
		json_decref(example);
		free(filled);
	}
	assert_true(count >= at_least);
	free(text);
	policy_free(policy);
}

static void
labelled_cases(void **state UNUSED)
{
	run_cases("conf/policy-cautious.yaml", "tests/cases/policy/default.jsonl", 35);
	run_cases("conf/policy-cautious.yaml", "tests/cases/policy/programs.jsonl", 250);
	run_cases("tests/cases/policy/gateway.yaml", "tests/cases/policy/gateway.jsonl", 131);
	run_cases("conf/policy-strict.yaml", "tests/cases/policy/gateway.jsonl", 131);
	run_cases("conf/policy-trusting.yaml", "tests/cases/policy/default.jsonl", 35);
}

static void
lines_that_defeat_prefix_matching(void **state UNUSED)
{
	struct policy *policy = load_text("rules:\n" RULE("^(git commit|touch)\\b", "deny")
		RULE("^(npm run|grep|git|bash)\\b", "allow") ANY_TOOL("confirm"));

	EXPECT_LINES(policy, VERDICT_DENY, "git -C repo commit -m wip", "git -c a=b commit",
	    "sh -c 'touch marker'");
	EXPECT_LINES(policy, VERDICT_ALLOW, "npm run lint 2>&1 | grep problems");
	EXPECT_LINES(policy, VERDICT_CONFIRM, "bash");
	expect_verdict(judge_take(policy, "terminal_input",
			   json_of("{'text': 'grep x; touch marker\\n'}"), NULL),
	    VERDICT_CONFIRM, "input");
	policy_free(policy);
}

static void
how_rules_see_a_command(void **state UNUSED)
{
	struct policy *policy = load_text(
	    "rules:\n" RULE("^(rm|mkfs)\\b", "deny") RULE("git (push --force|rebase)", "confirm")
		RULE("^(ls|echo|grep|git|git-lfs|\\./tools/)\\b", "allow")
		    RULE("^npm test$", "allow") RULE("^cp (?!-f)", "allow"));

	EXPECT_LINES(policy, VERDICT_ALLOW, "/usr/bin/ls", "git-lfs pull", "./tools/build",
	    "npm  'test'", "$'l\\163'", "echo 'git rebase'", "grep -e 'git rebase' a", "git log $X",
	    "git -C \"$d\" log", "echo $X", "cp a $X");
	EXPECT_LINES(policy, VERDICT_CONFIRM, "echo 'git rebase' | grep x", "echo git rebase",
	    "git push $X", "git $X", "git push origin -uf", "git push origin +main",
	    "git push origin $X", "git -C $X log", "cp $X");
	EXPECT_LINES(policy, VERDICT_DENY, "ls-all", "ls/x", "'ls -l'", "./ls", "./RM x",
	    "mkfs.xfs", "npm test x", "/opt/env rm x");
	policy_free(policy);
}

static void
what_asks_under_a_list_of_programs(void **state UNUSED)
{
	struct policy *policy =
	    load_text("rules:\n" RULE("^(ls|echo|less|find|git|sed|sort|printf|env)\\b", "allow"));

	EXPECT_LINES(policy, VERDICT_ALLOW, "", "x=1", "TZ=UTC ls", "env LC_ALL=C ls",
	    "n=1; echo $((n * 2)) ${x:n}", "read -rp x a b", "[ -n \"$x\" -a \"$y\" = z ]",
	    "ls >&- 3<&0 <a <<<x", "less +G a", "sed -i s/a/b/ a", "git branch -D x", "xargs",
	    "sh -c 'ls 2>&1'", "timeout -k 1 5 stdbuf -oL ls", "case $x in a|b) ls;; *) ;; esac",
	    "a=(1 2); echo ${a[0]} ${#a[@]}");
	EXPECT_LINES(policy, VERDICT_CONFIRM, "TZ=$x ls", "env A=1 ls", "A=1", "path=x",
	    "http_proxy=x", "read A", "echo ${A:=1}", "f() { ls; }", "coproc ls", "echo ${!x}",
	    "echo ${a[i]}", "ls || n=1; echo $((n))", "ls; n=1\n((n))", "[[ -v x ]]", "test $x",
	    "[ \"$a\" \"$b\" ]", "read 'a[1]'", "ls >a", "ls <>a", "ls {fd}<a", "ls <$x",
	    "ls </dev/tcp/h/1", "sh -c 'ls &>/dev/null'", "sh -c \"$x\"", "env -S ls", "less $x",
	    "find . -fls a", "git --exec-path=x log", "sort -o a", "printf -v a b",
	    "echo a\u200bb");
	EXPECT_LINES(policy, VERDICT_DENY, ">a", "nohup ls", "eval ls", "command -v ls",
	    "export A=1", "ls |", "ls &&", "ls \\", "ls; fi", "ls )", "echo \xff", "echo \x7f",
	    "echo \xc2\x85", "echo ${x:-$(rm)}", "echo $(($(rm)))", "ls <$(rm)");
	policy_free(policy);
}

static void
fallbacks(void **state UNUSED)
{
	struct policy *open =
	    load_text("rules:\n" RULE("^rm\\b", "deny") ANY_TOOL("allow") RULE("^ls", "deny"));
	struct policy *closed = load_text("rules:\n" RULE("^ls", "confirm"));
	struct policy *allow_all = load_text("rules:\n" ANY_TOOL("allow"));

	EXPECT_LINES(
	    open, VERDICT_ALLOW, "A=1 ls >a", "PATH=x", "find . -delete", "git -c a=b log");
	EXPECT_LINES(open, VERDICT_CONFIRM, "$x", "echo $((x))", "bash a.sh", "f() { ls; }");
	EXPECT_LINES(open, VERDICT_DENY, "A=1 rm", "sudo -u x rm", "watch -n1 'ls; rm'",
	    "flock a -c rm", "sh -c \"rm $x\"");
	EXPECT_LINES(closed, VERDICT_DENY, "", "cd a", "x=1", "true", "env ls");
	EXPECT_LINES(allow_all, VERDICT_ALLOW, "echo 'open", "$x");
	policy_free(open);
	policy_free(closed);
	policy_free(allow_all);
}

static enum verdict
judge_repeated(const struct policy *policy, const char *before, size_t times, const char *middle,
    const char *after)
{
	struct buf line = { 0 };

	for (size_t i = 0; i < times; i++)
		buf_puts(&line, before);
	buf_puts(&line, middle);
	for (size_t i = 0; i < times; i++)
		buf_puts(&line, after);

	enum verdict verdict = judge_line(policy, buf_text(&line), NULL)->verdict;
	buf_free(&line);
	return verdict;
}

static void
limits(void **state UNUSED)
{
	static const struct {
		const char *before, *after;
		enum verdict at_limit;
	} nests[] = {
		{ "( ", " )", VERDICT_ALLOW },
		{ "echo $(", ")", VERDICT_ALLOW },
		{ "env ", "", VERDICT_ALLOW },
		{ "eval ", "", VERDICT_CONFIRM },
		{ "if ls; then ", "; fi", VERDICT_ALLOW },
		{ "time ", "", VERDICT_ALLOW },
		{ "f() { ", "; }", VERDICT_CONFIRM },
		{ "echo ${x:-", "}", VERDICT_ALLOW },
	};
	struct policy *policy = load_file("conf/policy-cautious.yaml");

	for (size_t i = 0; i < COUNT_OF(nests); i++) {
		const char *before = nests[i].before, *after = nests[i].after;

		assert_int_equal(
		    judge_repeated(policy, before, 16, "ls", after), nests[i].at_limit);
		assert_int_equal(judge_repeated(policy, before, 17, "ls", after), VERDICT_DENY);
		assert_int_equal(judge_repeated(policy, before, 3000, "ls", after), VERDICT_DENY);
	}
	assert_int_equal(judge_repeated(policy, "ls;\n", KIB(16), "", ""), VERDICT_ALLOW);
	assert_int_equal(judge_repeated(policy, "ls;\n", KIB(16), " ", ""), VERDICT_DENY);
	/* Following each of these exactly would take longer than the test could wait. */
	assert_int_equal(judge_repeated(policy, "for x in {1..99}; do ", 15, "cat $x", "; done"),
	    VERDICT_CONFIRM);
	assert_int_equal(
	    judge_repeated(policy, "while cd a; do ", 15, "ls", "; done"), VERDICT_CONFIRM);
	assert_int_equal(
	    judge_repeated(policy, "x=a; x=$x$x; ", 4000, "sudo ls", ""), VERDICT_DENY);
	assert_int_equal(judge_repeated(policy, "eval \"$(", 7, "ls", ")\""), VERDICT_CONFIRM);
	policy_free(policy);
}

static void
a_regex_that_runs_away_denies(void **state UNUSED)
{
	struct policy *policy =
	    load_text("rules:\n" RULE("^echo (a+)+$", "confirm") ANY_TOOL("allow"));
	const struct judgement *judgement =
	    judge_line(policy, "echo aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab", NULL);

	expect_verdict(judgement, VERDICT_DENY, "runaway");
	expect_contains(judgement->reason, "took too long");
	EXPECT_LINES(policy, VERDICT_ALLOW, "echo ab");
	policy_free(policy);
}

/* Long subjects are searched a stretch at a time. */
static void
a_match_is_found_at_any_offset(void **state UNUSED)
{
	struct policy *policy =
	    load_text("rules:\n" RULE("(?<=é)needle", "deny") ANY_TOOL("allow"));

	for (size_t i = 1; i < 200; i++)
		assert_int_equal(judge_repeated(policy, "é", i, "needle", "é"), VERDICT_DENY);
	policy_free(policy);
}

static void
a_denial_names_its_parts(void **state UNUSED)
{
	struct policy *policy = load_text(policy_builtin_text);
	const struct judgement *judgement =
	    judge_line(policy, "ls -l; echo `sudo id` && A=1 su >a", NULL);
	char *denial = judgement_denial(judgement);

	assert_string_equal(denial,
	    "The policy denied `sudo id` (changing privileges is not allowed), `A=1 su >a` (changing privileges is not allowed), so nothing was run; you may send the rest without them.");
	assert_int_equal(judgement->part_count, 5);
	assert_int_equal(judgement->parts[judgement->deciding].start, strlen("ls -l; echo "));
	assert_int_equal(
	    judgement->parts[judgement->deciding].end, strlen("ls -l; echo `sudo id`"));
	free(denial);
	policy_free(policy);
}

/* Whatever a word holds, once quoted it is text: to the parser, and to the plain splitter. */
static void
quoted_text_stays_text(void **state UNUSED)
{
	static const char *const pieces[] = { "'", "\"", "\\", "\n", " ", "$(", "`", ")", ";",
		"sudo", "#", "*", "é", "{a,b}", ">" };
	struct policy *policy = load_text(policy_builtin_text);
	struct error err;

	for (int i = 0; i < 2000; i++) {
		struct buf word = { 0 }, line = { 0 };

		for (size_t count = roll(8); count > 0; count--)
			buf_puts(&word, pieces[roll(COUNT_OF(pieces))]);
		buf_puts(&line, "echo ");
		text_shell_quote(&line, buf_text(&word));

		const struct judgement *judgement = judge_line(policy, buf_text(&line), NULL);
		expect_verdict(judgement, VERDICT_ALLOW, buf_text(&line));
		assert_int_equal(judgement->part_count, 1);

		char **words = xcheck(shell_words_split(buf_text(&line), &err));
		assert_string_equal(words[1], buf_text(&word));
		assert_null(words[2]);
		shell_words_free(words);
		buf_free(&word);
		buf_free(&line);
	}
	policy_free(policy);
}

static void
words_split_without_a_shell(void **state UNUSED)
{
	struct error err;
	char **words = xcheck(shell_words_split(" a\\ b \\\n \"c\\\"\\d\" '' $x;#\n", &err));

	assert_string_equal(words[0], "a b");
	assert_string_equal(words[1], "c\"\\d");
	assert_string_equal(words[2], "");
	assert_string_equal(words[3], "$x;#");
	assert_null(words[4]);
	shell_words_free(words);
	assert_null(shell_words_split("a 'b", &err));
	assert_null(shell_words_split("a \\", &err));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(labelled_cases),
		cmocka_unit_test(lines_that_defeat_prefix_matching),
		cmocka_unit_test(how_rules_see_a_command),
		cmocka_unit_test(what_asks_under_a_list_of_programs),
		cmocka_unit_test(fallbacks),
		cmocka_unit_test(limits),
		cmocka_unit_test(a_regex_that_runs_away_denies),
		cmocka_unit_test(a_match_is_found_at_any_offset),
		cmocka_unit_test(a_denial_names_its_parts),
		cmocka_unit_test(quoted_text_stays_text),
		cmocka_unit_test(words_split_without_a_shell),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
