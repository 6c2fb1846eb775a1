/* What surrounds a line: facts, the kinds of arguments, and what a grant remembers. */
#include "tests/unit/judging.h"

static struct policy *policy;

static void
expect_facts(const struct judgement *judgement, const char *facts)
{
	json_t *expected = json_of(facts);

	if (!json_equal(judgement->facts, expected))
		fail_msg("relied on %s", json_format_sorted(judgement->facts));
	json_decref(expected);
}

static const struct judgement *
expect_call(const char *tool, const char *arguments, const char *facts, enum verdict verdict)
{
	const struct judgement *judgement = judge_take(policy, tool, json_of(arguments), facts);

	expect_verdict(judgement, verdict, arguments);
	return judgement;
}

static void
expect_line(const char *line, const char *facts, enum verdict verdict)
{
	expect_verdict(judge_line(policy, line, facts), verdict, line);
}

static void
only_facts_that_mattered_are_recorded(void **state UNUSED)
{
	struct policy *pathless = load_file("conf/policy-strict.yaml");
	struct policy *allow_all = load_text("rules: [{match: {}, action: allow}]");

	expect_facts(judge_line(policy, "echo *", NULL), "{'contained': true, 'sandbox': true}");
	expect_facts(judge_line(policy, "cat " ROOT "/a", NULL),
	    "{'contained': true, 'sandbox': true, 'paths': {'" ROOT "/a': '" ROOT "/a'}}");
	expect_facts(
	    judge_line(policy, "cat ../a", "{'cwd': '" ROOT "/s', 'paths': {'/other': '/x'}}"),
	    "{'contained': true, 'sandbox': true, 'cwd': '" ROOT "/s', 'paths': {'" ROOT
	    "/s/../a': '" ROOT "/a'}}");
	expect_facts(judge_line(policy, "wc a?.[ch]",
			 "{'globs': {'" ROOT "/a*.*': [['" ROOT "/a1.c', '" ROOT "/b']]}}"),
	    "{'contained': true, 'sandbox': true, 'cwd': '" ROOT "', 'globs': {'" ROOT
	    "/a*.*': [['" ROOT "/a1.c', '" ROOT "/b']]}}");
	assert_true(json_is_false(json_object_get(
	    json_object_get(judge_line(policy, "wc *", NULL)->facts, "globs"), ROOT "/*")));
	expect_facts(
	    judge_line(pathless, "cd a; cat b *", NULL), "{'contained': true, 'sandbox': true}");
	expect_facts(judge_line(allow_all, "ls", NULL), "{'sandbox': true}");
	expect_facts(
	    expect_call("agent_execute_command", "{'command': 'pwd'}", NULL, VERDICT_ALLOW),
	    "{'contained': true}");
	policy_free(pathless);
	policy_free(allow_all);
}

static void
paths_are_judged_where_they_lead(void **state UNUSED)
{
	expect_line("cat notes", "{'paths': {'" ROOT "/notes': '/etc/hosts'}}", VERDICT_CONFIRM);
	expect_line("cat notes", "{'paths': {'" ROOT "/notes': '" ROOT "/.env'}}", VERDICT_CONFIRM);
	expect_line("cat .env", "{'paths': {'" ROOT "/.env': '" ROOT "/plain'}}", VERDICT_CONFIRM);
	expect_line("cat notes", "{'paths': {'" ROOT "/notes': null}}", VERDICT_CONFIRM);
	expect_line("cat /link/a", "{'paths': {'/link/a': '" ROOT "/a'}}", VERDICT_ALLOW);
	expect_line("cat " ROOT "2/a", NULL, VERDICT_CONFIRM);
	expect_line("cat ~/ws/a", NULL, VERDICT_ALLOW);
	expect_line("git log", "{'cwd': '/etc'}", VERDICT_CONFIRM);
	expect_line("pwd; cd " ROOT " && ls", "{'cwd': '/etc'}", VERDICT_ALLOW);
	expect_line("rm -rf /home/me", NULL, VERDICT_DENY);
	/* The shell goes to the logical parent, which is outside; the real one is inside. */
	expect_line(
	    "cd ..", "{'cwd': '/tmp/l', 'paths': {'/tmp/l/..': '" ROOT "'}}", VERDICT_CONFIRM);
}

#define MATCHES(a, real)                                                                          \
	"{'globs': {'" ROOT "/*.c': [['" ROOT "/z.c', '" ROOT "/z.c'], ['" ROOT "/" a "', '" real \
	"']]}}"

static void
globs_are_judged_by_their_matches(void **state UNUSED)
{
	static const char *const lines[] = { "sed -n 1p *.c", "rg x *.c",
		"for f in *.c; do sort \"$f\"; done" };

	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		expect_line(lines[i], NULL, VERDICT_ALLOW);
		expect_line(lines[i], MATCHES("a b.c", ROOT "/a b.c"), VERDICT_ALLOW);
		expect_line(lines[i], MATCHES("a.c", "/etc/hosts"), VERDICT_CONFIRM);
		expect_line(lines[i], MATCHES("--pre=x.c", ROOT "/--pre=x.c"), VERDICT_CONFIRM);
		expect_line(lines[i], "{'globs': {'" ROOT "/*.c': null}}", VERDICT_CONFIRM);
	}
	expect_line(
	    "for f in *.c; do cat $f; done", MATCHES("a b.c", ROOT "/a b.c"), VERDICT_CONFIRM);
	expect_line("cat *.c", "{'globs': {'" ROOT "/*.c': []}, 'paths': {'" ROOT "/*.c': '/etc'}}",
	    VERDICT_CONFIRM);
}

static enum verdict
judge_without_root(const struct policy *rules, const char *line)
{
	json_t *arguments = json_build("{ss}", "command", line);
	struct policy_question question = { .tool_name = "terminal_exec",
		.tool = catalog_find("terminal_exec"),
		.arguments = arguments };
	struct judgement judgement;

	policy_judge(rules, &question, &judgement);
	enum verdict verdict = judgement.verdict;
	expect_facts(&judgement,
	    policy_contains(rules) ? "{'contained': true, 'sandbox': true}" : "{'sandbox': true}");
	judgement_clear(&judgement);
	json_decref(arguments);
	return verdict;
}

static void
without_a_root_only_relative_paths_are_inside(void **state UNUSED)
{
	static const char *const asking[] = { "cat /a", "cat ~/a", "cat a/../../b", "cat .e*",
		"cd ~ && ls", "rg x *.c" };
	struct policy *no_secrets = load_text(
	    "rules: [{match: {path: '^secrets/'}, action: deny}, {match: {}, action: allow}]");

	assert_int_equal(judge_without_root(policy, "cd a && cat ../b src/*.c"), VERDICT_ALLOW);
	for (size_t i = 0; i < COUNT_OF(asking); i++)
		assert_int_equal(judge_without_root(policy, asking[i]), VERDICT_CONFIRM);
	assert_int_equal(judge_without_root(no_secrets, "cat s*/key"), VERDICT_DENY);
	assert_int_equal(judge_without_root(no_secrets, "cat d*/key"), VERDICT_ALLOW);
	assert_int_equal(judge_without_root(no_secrets, "cat $x"), VERDICT_CONFIRM);
	policy_free(no_secrets);
}

static void
match_keys(void **state UNUSED)
{
	struct policy *rules = load_text(
	    "rules:\n"
	    "- {match: {workspace: w, caller: '.*'}, action: deny}\n"
	    "- {match: {workspace: ws, caller: local, path: '^docs/'}, action: allow}\n"
	    "- {match: {command: '^head', outside: false}, action: allow}\n"
	    "- {match: {tool: 'db__.*', arguments: {sql: '^SELECT', limit: '^\\d$'}}, action: allow}\n"
	    "- {match: {tool: remote, command: '^ls\\b'}, action: allow}\n");

	EXPECT_LINES(
	    rules, VERDICT_ALLOW, "cat docs/a docs/b", "fmtdocs docs/a", "head", "head src/a");
	EXPECT_LINES(rules, VERDICT_DENY, "cat docs/a src/b", "reboot", "cat docs/../a",
	    "cat docs/$x", "head a /b");
	expect_verdict(
	    judge_take(rules, "db__query", json_of("{'sql': 'SELECT 1', 'limit': 5}"), NULL),
	    VERDICT_ALLOW, "both");
	expect_verdict(judge_take(rules, "db__query", json_of("{'sql': 'SELECT 1'}"), NULL),
	    VERDICT_DENY, "one");
	expect_verdict(judge_take(rules, "remote", json_of("{'command': 'ls -l'}"), NULL),
	    VERDICT_ALLOW, "a line");
	expect_verdict(judge_take(rules, "remote", json_of("{'command': 'ls; head'}"), NULL),
	    VERDICT_DENY, "parts");
	expect_verdict(judge_take(rules, "other", json_of("{'command': 'head'}"), NULL),
	    VERDICT_DENY, "not named");
	assert_true(policy_may_admit(rules, "remote", "guest"));
	assert_true(policy_may_admit(rules, "agent_read_file", "local"));
	assert_false(policy_may_admit(rules, "other", "local"));
	policy_free(rules);
}

static enum verdict
judge_for_client(const struct policy *rules, const char *client, const char *line)
{
	json_t *arguments = json_build("{ss}", "command", line);
	struct policy_question question = question_of("agent_execute_command", arguments);
	struct judgement judgement;

	question.client = client;
	policy_judge(rules, &question, &judgement);
	enum verdict verdict = judgement.verdict;
	judgement_clear(&judgement);
	json_decref(arguments);
	return verdict;
}

static void
the_key_client(void **state UNUSED)
{
	struct policy *rules = load_text(
	    "rules:\n"
	    "- {match: {client: codex|gemini, command: '^make'}, action: deny, examples: [make]}\n"
	    "- match: {client: '.+', command: '^make'}\n"
	    "  action: confirm\n"
	    "  examples: [{tool: terminal_exec, client: claude, arguments: {command: make}}]\n"
	    "- {match: {client: cursor}, action: deny}\n"
	    "- {match: {client: claude-code}, action: deny}\n"
	    "- {match: {}, action: allow}\n");
	json_t *warnings = policy_warnings(rules);

	assert_int_equal(judge_for_client(rules, "codex", "make"), VERDICT_DENY);
	assert_int_equal(judge_for_client(rules, "codex2", "make"), VERDICT_CONFIRM);
	assert_int_equal(judge_for_client(rules, NULL, "make"), VERDICT_ALLOW);
	assert_int_equal(judge_for_client(rules, "cursor", "ls"), VERDICT_DENY);
	assert_true(policy_may_admit(rules, "agent_read_file", "local"));
	assert_int_equal(json_array_size(warnings), 1);
	assert_non_null(strstr(json_string_value(json_array_get(warnings, 0)),
	    ":7: warning: claude-code matches no client"));
	json_decref(warnings);
	policy_free(rules);
}

static void
the_default_on_each_tool(void **state UNUSED)
{
	expect_call("agent_read_file", "{'path': 'src/a.c'}", NULL, VERDICT_ALLOW);
	expect_call("agent_read_file", "{'path': '.git/config'}", NULL, VERDICT_ALLOW);
	expect_call("agent_read_file", "{'path': '~/a'}", NULL, VERDICT_CONFIRM);
	expect_call("agent_read_file", "{'path': '~root/a'}", NULL, VERDICT_CONFIRM);
	expect_call("agent_search", "{'path': '.env'}", NULL, VERDICT_CONFIRM);
	expect_call("agent_write_file", "{'path': '.gitignore'}", NULL, VERDICT_ALLOW);
	expect_call("agent_write_file", "{'path': 'h'}",
	    "{'paths': {'" ROOT "/h': '" ROOT "/.git/hooks/x'}}", VERDICT_CONFIRM);
	expect_call("agent_write_file", "{'path': '/dev/sda'}", NULL, VERDICT_DENY);
	expect_call("agent_web_search", "{'query': 'x'}", NULL, VERDICT_CONFIRM);
	expect_call("agent_memory_save", "{'key': 'k'}", NULL, VERDICT_ALLOW);
	expect_call("agent_memory_x__run", "{}", NULL, VERDICT_CONFIRM);
	expect_call("terminal_create", "{'sandbox': false}", NULL, VERDICT_ALLOW);
	expect_call("terminal_create", "{'cwd': '..'}", NULL, VERDICT_CONFIRM);
	expect_call("terminal_input", "{'key': 'ctrl-c'}", NULL, VERDICT_ALLOW);
	expect_call("terminal_input", "{'text': 'n\\n'}", NULL, VERDICT_ALLOW);
	expect_call("terminal_input", "{'text': 'q\\nls\\n'}", NULL, VERDICT_CONFIRM);
	expect_call("terminal_input", "{'key': 'enter'}", NULL, VERDICT_CONFIRM);
}

static void
one_shot_commands(void **state UNUSED)
{
	static const char tool[] = "agent_execute_command";

	expect_call(tool,
	    "{'command': 'cat ../a', 'working_directory': 'src', 'env': {'TZ': 'UTC'}}", NULL,
	    VERDICT_ALLOW);
	expect_call(tool, "{'command': 'pwd', 'working_directory': '/etc'}", NULL, VERDICT_CONFIRM);
	expect_call(tool, "{'command': 'ls', 'env': {'PATH': '.'}}", NULL, VERDICT_CONFIRM);
	expect_call(
	    tool, "{'command': 'echo $(sudo id); su', 'shell': false}", NULL, VERDICT_ALLOW);
	expect_call(
	    tool, "{'command': 'cat a # /etc/hosts', 'shell': false}", NULL, VERDICT_CONFIRM);
	expect_call(tool, "{'command': 'sh -c sudo', 'shell': false}", NULL, VERDICT_DENY);
	expect_call(tool, "{'command': 'ls \\\\', 'shell': false}", NULL, VERDICT_DENY);
}

static void
outside_the_sandbox_everything_asks(void **state UNUSED)
{
	struct policy *allow_all = load_text("rules: [{match: {}, action: allow}]");
	const struct judgement *judgement = judge_line(policy, "ls; make", "{'sandbox': false}");

	for (size_t i = 0; i < 2; i++) {
		assert_int_equal(judgement->parts[i].verdict, VERDICT_CONFIRM);
		assert_null(judgement->parts[i].grant_key);
		assert_null(judgement->parts[i].words);
	}
	expect_line("sudo ls", "{'sandbox': false}", VERDICT_DENY);
	expect_verdict(
	    judge_line(allow_all, "ls", "{'sandbox': false}"), VERDICT_CONFIRM, "unparsed");
	expect_call("terminal_input", "{'text': 'q'}", "{'sandbox': false}", VERDICT_CONFIRM);
	expect_call(
	    "agent_execute_command", "{'command': 'ls', 'sandbox': false}", NULL, VERDICT_CONFIRM);
	policy_free(allow_all);
}

static void
servers_and_skills_ask_as_a_whole(void **state UNUSED)
{
	const struct judged_part *part = expect_call("server_start",
	    "{'name': 's', 'origin': 'workspace', 'command': 'cat', 'definition': {'env': {'A': 'b'}}}",
	    NULL, VERDICT_CONFIRM)
					     ->parts;

	expect_contains(part->grant_key, "\"A\":\"b\"");
	assert_null(part->words);
	expect_call(
	    "server_start", "{'origin': 'workspace', 'command': 'true'}", NULL, VERDICT_CONFIRM);
	expect_call(
	    "server_start", "{'origin': 'workspace', 'command': '# x'}", NULL, VERDICT_CONFIRM);
	expect_call(
	    "server_start", "{'origin': 'workspace', 'command': 'sudo x'}", NULL, VERDICT_DENY);
	expect_call(
	    "server_start", "{'origin': 'user', 'command': 'bash /opt/x'}", NULL, VERDICT_ALLOW);
	expect_facts(expect_call("agent_run_skill", "{'name': 's'}", NULL, VERDICT_ALLOW),
	    "{'command': null, 'file': null}");
	expect_call(
	    "agent_run_skill", "{'name': 's'}", "{'file': '/elsewhere/s.md'}", VERDICT_CONFIRM);
	part =
	    expect_call("agent_run_skill", "{'name': 's'}", "{'command': 'cat a'}", VERDICT_CONFIRM)
		->parts;
	assert_string_equal(part->grant_key, "agent_run_skill {\"name\":\"s\"} runs cat a");
	assert_null(part->words);
}

static const struct judged_part *
last_part(const char *line, const char *facts)
{
	const struct judgement *judgement = judge_line(policy, line, facts);

	expect_verdict(judgement, VERDICT_CONFIRM, line);
	return &judgement->parts[judgement->part_count - 1];
}

static void
different_commands_have_different_grant_keys(void **state UNUSED)
{
	static const char *const calls[][2] = { { "run a" }, { "run 'a b'" }, { "run a b" },
		{ "A=1 run a" }, { "A=2 run a" }, { "env A=3 run a" }, { "A=4 bash -c 'run a'" },
		{ "run a >x" }, { "run a 2>x" }, { "run a >>x" }, { "run a <x" },
		{ "run a <<E\n1\nE" }, { "run a <<E\n2\nE" }, { "{ run a; } <<E\n3\nE" },
		{ "cat <<E | run a\n1\nE" }, { "cat <<E | run a\n2\nE" }, { "echo 1 | run a" },
		{ "echo 2 | (run a)" }, { "cd s && run a" }, { "cd s; run a" },
		{ "run a", "{'cwd': '" ROOT "/t'}" },
		{ "run a", "{'paths': {'" ROOT "/a': '" ROOT "/b'}}" }, { "run ~" }, { "run '~'" },
		{ "run *.c", MATCHES("a.c", ROOT "/a.c") },
		{ "run *.c", MATCHES("b.c", ROOT "/b.c") } };
	json_t *seen = xcheck(json_object());

	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		const char *key = last_part(calls[i][0], calls[i][1])->grant_key;

		if (key == NULL || json_object_get(seen, key) != NULL)
			fail_msg(
			    "%s is remembered as %s", calls[i][0], key != NULL ? key : "nothing");
		json_object_set_new(seen, key, json_true());
	}
	json_decref(seen);
}

static void
what_a_grant_may_cover(void **state UNUSED)
{
	static const char *const no_key[] = { "run $x", "$x", "run >$x", "A=$x run",
		"run <<E\n$x\nE", "echo $x | run", "ls | xargs run" };
	static const char *const no_prefix[] = { "A=1 run", "env A=1 run", "run >x", "run /etc",
		"run .env", "cd .. && run", "ls | sh", "run $x" };

	assert_string_equal(
	    last_part("ls; timeout 9 npm  \"run\" 'a b'", NULL)->grant_key, "npm run 'a b' # in .");
	assert_string_equal(last_part("npm run 'a b' 2>&1", NULL)->words, "npm run 'a b'");
	for (size_t i = 0; i < COUNT_OF(no_key); i++)
		assert_null(last_part(no_key[i], NULL)->grant_key);
	for (size_t i = 0; i < COUNT_OF(no_prefix); i++)
		assert_null(last_part(no_prefix[i], NULL)->words);
	assert_string_equal(expect_call("agent_write_file", "{'path': '../a', 'content': 'x'}",
				NULL, VERDICT_CONFIRM)
				->parts->grant_key,
	    "agent_write_file /home/me/a");
	assert_null(expect_call(
	    "terminal_input", "{'terminal_id': 't', 'text': 'y'}", NULL, VERDICT_CONFIRM)
			->parts->grant_key);
	assert_string_equal(
	    expect_call("db__query", "{'sql': 'x'}", NULL, VERDICT_CONFIRM)->parts->grant_key,
	    "db__query");
	expect_contains(expect_call("agent_execute_command", "{'command': 'ls', 'env': {'A': 'b'}}",
			    NULL, VERDICT_CONFIRM)
			    ->parts->grant_key,
	    "for: ls");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_facts_that_mattered_are_recorded),
		cmocka_unit_test(paths_are_judged_where_they_lead),
		cmocka_unit_test(globs_are_judged_by_their_matches),
		cmocka_unit_test(without_a_root_only_relative_paths_are_inside),
		cmocka_unit_test(match_keys),
		cmocka_unit_test(the_key_client),
		cmocka_unit_test(the_default_on_each_tool),
		cmocka_unit_test(one_shot_commands),
		cmocka_unit_test(outside_the_sandbox_everything_asks),
		cmocka_unit_test(servers_and_skills_ask_as_a_whole),
		cmocka_unit_test(different_commands_have_different_grant_keys),
		cmocka_unit_test(what_a_grant_may_cover),
	};

	policy = load_file("conf/policy-cautious.yaml");
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	policy_free(policy);
	return failed;
}
