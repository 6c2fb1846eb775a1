/* Loading a policy: what is refused, what reads like a clean file, and what is warned of. */
#include <ctype.h>

#include "lib/spelling.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"

static void
a_wrong_file_is_refused_with_its_line(void **state UNUSED)
{
	static const char *const wrong[][3] = {
		{ "", "p.yaml:1:", "needs rules" },
		{ "rules: []\nrule: []\n", "p.yaml:2:", "unknown key \"rule\"" },
		{ "rules:\n- match:\n    comand: x\n  action: deny\n",
		    "p.yaml:3:", "unknown key \"comand\"" },
		{ "rules:\n- match: {}\n  action: deny\n  action: allow\n", "p.yaml:4:", "action" },
		{ "rules:\n- match: {}\n  action: deny\n  Action: allow\n",
		    "p.yaml:4:", "uplicate" },
		{ "rules:\n- match:\n    command: \"^rm\\b\"\n  action: deny\n",
		    "p.yaml:3:", "single quotes" },
		{ "rules:\n- match: {command: '('}\n  action: deny\n",
		    "p.yaml:2:", "invalid regex" },
		{ "rules:\n- match:\n    command:\n  action: allow\n",
		    "p.yaml:3:", "expected a regex" },
		{ "rules:\n- match:\n    command: |\n      ^rm\n  action: deny\n",
		    "p.yaml:3:", "ends in a newline" },
		{ "rules:\n- match: {}\n  action: block\n", "p.yaml:3:", "allow, confirm or deny" },
		{ "rules:\n- match: {}\n", "p.yaml:2:", "no action" },
		{ "rules:\n- action: allow\n", "p.yaml:2:", "no match" },
		{ "rules:\n- {match: {outside: maybe}, action: deny}\n",
		    "p.yaml:2:", "true or false" },
		{ "rules: []\nbackend: {name: a, path: /a}\n", "p.yaml:2:", "a url" },
		{ "rules:\n- {match: {command: ls}, action: deny}\n- match: {command: '^ls'}\n  action: allow\n  examples:\n  - ls -l\n",
		    "p.yaml:6:", "rule 1, at line 2, gives it deny" },
		{ "rules:\n- {match: {command: '^ls'}, action: allow, examples: ['ls >a']}\n",
		    "p.yaml:2:", "it writes to a" },
		{ "rules:\n- {match: {}, action: allow, examples: [{tol: a}]}\n",
		    "p.yaml:2:", "an example is" },
	};
	struct error err;

	for (size_t i = 0; i < COUNT_OF(wrong); i++) {
		assert_null(policy_parse("p.yaml", wrong[i][0], strlen(wrong[i][0]), &err));
		expect_contains(err.message, wrong[i][1]);
		expect_contains(err.message, wrong[i][2]);
	}
}

static struct policy *
load_rule(const char *match, const char *action, struct error *err)
{
	char *text = xasprintf("rules:\n- action: %s\n  match:\n    %s\n", action, match);
	struct policy *policy = policy_parse("p.yaml", text, strlen(text), err);

	free(text);
	return policy;
}

static void
a_slip_that_would_leave_a_rule_dead_is_refused(void **state UNUSED)
{
	static const char *const slips[][2] = {
		{ "command: ‘^rm\\b’", "curly quote" },
		{ "command: “rm -rf”", "curly quote" },
		{ "path: '\\.env$’'", "curly quote" },
		{ "command: '^git\u00a0push'", "U+00A0, a no-break" },
		{ "command: '^git\u200b push'", "invisible" },
		{ "command: '^rm \u2013rf'", "no hyphen" },
		{ "command:\u00a0'^rm'", "no-break space follows" },
		{ "command:\u00a0'^rm'\n    outside: true", "no-break space follows" },
		{ "command: /^rm/", "slashes" },
		{ "command: '/rm -rf/'", "slashes" },
		{ "command: /sudo/i", "slashes" },
		{ "command: '/\\bsudo\\b/'", "slashes" },
		{ "path: '/\\.env$/'", "slashes" },
		{ "tool: /terminal_exec/", "slashes" },
		{ "arguments: {url: '/^http:/'}", "slashes" },
		{ "path: '/\\.env/'", "slashes" },
		{ "path: '/(id_rsa|\\.pem)/'", "slashes" },
		{ "path: '/secrets\\/.*/'", "slashes" },
		{ "arguments: {text: /password/i}", "slashes" },
		{ "command: '^(‘rm’|‘sudo’)'", "curly quote" },
		{ "command: '^rm[\u00a0\\t]'", "no-break" },
		{ "command: '^ssh\u2011keygen'", "no hyphen" },
		{ "command: r'rm -rf'", "one pair" },
		{ "command: '!^rm'", "before a ^" },
		{ "command: '^rm | ^sudo'", "before a ^" },
		{ "command: '^rm -rf $HOME'", "after a $" },
		{ "path: '^\\./secrets'", "no path does" },
		{ "workspace: 'prod, staging'", "as a|b" },
		{ "tool: '^(?:agent_write_file|agent_edti_file)$'", "\"agent_edti_file\"" },
		{ "command: \"'^rm'\"", "one pair" },
		{ "command: '`rm -rf`'", "one pair" },
		{ "command: '^rm\\\\b'", "doubled backslash" },
		{ "tool: 'agent_*'", "write .*" },
		{ "tool: 'terminal_exec|docs__*'", "write .*" },
		{ "workspace: prod-*", "write .*" },
		{ "tool: agent_writefile", "did you mean agent_write_file" },
		{ "tool: Terminal_Exec", "did you mean terminal_exec" },
		{ "tool: 'terminal_exec|agent_(write|edti)_file'", "\"agent_edti_file\"" },
		{ "tool: agent_(write|edit)_file\n    arguments: {file_path: x}", "\"file_path\"" },
		{ "command: ! ^(rm|sudo)", "tag" },
		{ "command: !^(rm|sudo)", "tag" },
		{ "command: !rm sudo", "tag" },
		{ "command: !!not rm", "tag" },
		{ "! command: ^rm", "tag" },
	};
	static const char *const meant[] = { "command: '/etc/'", "command: '/(usr|etc)/'",
		"command: '/\\.ssh/'", "command: '/srv/data/'", "command: '[/]secrets/'",
		"path: '/secrets/'", "path: '/src/ui'", "command: '^echo [“”] x'",
		"command: '^a\\x{a0}b'", "command: '^cat café'", "command: '^a[\\\\]b'",
		"tool: 'agent_\\w*'", "tool: 'terminal_exec|docs__search'",
		"tool: agent_(write|edit)_file", "tool: docs__search\n    arguments: {any: x}",
		"command: !!str ^rm", "command: '!x'", "command: '[\u200b\u2060]'",
		"path: '^notes – 2024'", "path: '「秘密」\u3000一覧'", "path: '^docs/\u2764\ufe0f'",
		"command: '`.*`'", "command: 'C:\\\\data'", "command: '\"([^\"\\\\]|\\\\.)*\"'",
		"command: '[[:alnum:]$_ ^]'", "command: '(?x) ^ rm $ | ^ dd'",
		"command: 'HEAD\\^|\\$HOME'", "path: '/(\\.git|\\.svn)/'", "workspace: 'my app'",
		"tool: terminal_(exec|send|exit)" };
	struct error err;

	for (size_t i = 0; i < COUNT_OF(slips); i++) {
		if (load_rule(slips[i][0], "deny", &err) != NULL)
			fail_msg("%s loads", slips[i][0]);
		expect_contains(err.message, "p.yaml:4: ");
		expect_contains(err.message, slips[i][1]);
	}
	for (size_t i = 0; i < COUNT_OF(meant); i++) {
		struct policy *policy = load_rule(meant[i], "deny", &err);

		if (policy == NULL)
			fail_msg("%s: %s", meant[i], err.message);
		policy_free(policy);
	}
}

/* Escaped, any text is meant as it stands. */
static void
any_regex_is_checked_safely_and_an_escaped_one_loads(void **state UNUSED)
{
	static const char *const pieces[] = { "(", ")", "(?:", "|", "[", "]", "[:", ":]", "\\", "/",
		"^", "$", "*", "?", ".", " ", "\"", "`", "r", "i", "env", "agent_", "terminal_exec",
		"__", "“", "\u2013", "\u200b", "é", NULL };
	static const char *const keys[] = { "tool", "command", "path", "workspace" };

	for (int round = 0; round < 3000; round++) {
		struct buf regex = { 0 }, escaped = { 0 };
		struct error err;

		roll_text(&regex, pieces, 7);
		char *match = xasprintf("%s: '%s'", keys[roll(COUNT_OF(keys))], buf_text(&regex));
		struct policy *policy = load_rule(match, "deny", &err);

		if (policy != NULL)
			json_decref(policy_warnings(policy));
		else
			expect_contains(err.message, "p.yaml:4: ");
		policy_free(policy);

		buf_puts(&escaped, "command: '^x");
		for (const char *at = buf_text(&regex); *at != '\0'; at++)
			if (*at == '\\')
				buf_puts(&escaped, "[\\\\]");
			else
				buf_printf(&escaped, "%s%c",
				    isalpha((unsigned char)*at) || utf8_is_continuation(*at) ? ""
											     : "\\",
				    *at);
		buf_puts(&escaped, "'");
		if ((policy = load_rule(buf_text(&escaped), "deny", &err)) == NULL)
			fail_msg("%s: %s", buf_text(&escaped), err.message);
		policy_free(policy);
		buf_free(&escaped);
		buf_free(&regex);
		free(match);
	}
}

static void
a_name_with_one_wrong_letter_is_near(void **state UNUSED)
{
	static const char *const letters[] = { "a", "b", "c", "d", NULL };

	for (int round = 0; round < 2000; round++) {
		struct buf name = { 0 };

		buf_puts(&name, "x");
		roll_text(&name, letters, 60);
		const char *text = buf_text(&name);
		int at = (int)roll(name.length);
		char *slip =
		    xasprintf("%.*s%s%s", at, text, roll(2) ? "_Z" : "", text + at + roll(2));
		char *far = xasprintf("%szzz", text);

		assert_true(spelling_is_near(slip, text));
		assert_false(spelling_is_near(far, text));
		free(far);
		free(slip);
		buf_free(&name);
	}
}

static void
a_repeated_group_matches_the_longest_command(void **state UNUSED)
{
	struct policy *policy =
	    load_text("rules:\n- {match: {command: '^git commit (.|\\n)*$'}, action: allow}\n");
	static const int lengths[] = { 1500, 65000 };

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		char *line = xasprintf("git commit -m '%*s'", lengths[i], "x");

		EXPECT_LINES(policy, VERDICT_ALLOW, line);
		free(line);
	}
	policy_free(policy);
}

static void
a_file_reads_the_same_however_it_was_saved(void **state UNUSED)
{
	struct policy *policy = load_text(
	    "\xef\xbb\xbf# mine\r\nRules:\r\n  - Match:\r\n      Command: '^rm\\b' # no\r\n"
	    "    action: Deny\r\n    reason: no\r\n  - match: {tool: .*}\r\n    ACTION: ALLOW");
	const struct judgement *judgement = judge_line(policy, "rm a", NULL);

	expect_verdict(judgement, VERDICT_DENY, "rm");
	assert_string_equal(judgement->reason, "no");
	assert_int_equal(judgement->parts[0].rule_line, 3);
	EXPECT_LINES(policy, VERDICT_ALLOW, "ls");
	policy_free(policy);
}

static void
examples_take_the_names_that_their_rule_wants(void **state UNUSED)
{
	struct policy *policy = load_text(
	    "backend: {name: a, url: 'http://localhost:1', path: /mcp/a, token_file: t}\n"
	    "rules:\n"
	    "- {match: {workspace: prod-.*, caller: ci, command: '^make'}, action: deny, examples: [make]}\n"
	    "- {match: {tool: agent_read_file, path: '^docs/'}, action: allow, examples: [docs/a]}\n"
	    "- {match: {tool: '.*__exec', command: '^ls'}, action: allow, examples: [ls]}\n"
	    "- {match: {command: '^make'}, action: allow, examples: [make]}\n");

	assert_int_equal(policy_rule_count(policy), 4);
	assert_string_equal(policy_backend(policy)->token_file, "t");
	policy_free(policy);
}

static void
expect_warnings(struct policy *policy_take, size_t count, const char *const *parts)
{
	json_t *warnings = policy_warnings(policy_take);

	if (json_array_size(warnings) != count)
		fail_msg("%s", json_format(warnings));
	for (size_t i = 0; i < count; i++)
		expect_contains(json_string_value(json_array_get(warnings, i)), parts[i]);
	json_decref(warnings);
	policy_free(policy_take);
}

static void
warnings(void **state UNUSED)
{
	expect_warnings(load_file("conf/policy.yaml"), 0, NULL);
	expect_warnings(load_file("conf/policy-cautious.yaml"), 0, NULL);
	expect_warnings(load_file("conf/policy-trusting.yaml"), 0, NULL);
	expect_warnings(load_file("conf/policy-strict.yaml"), 0, NULL);
	expect_warnings(load_file("tests/cases/policy/gateway.yaml"), 2,
	    (const char *[]){ "7: warning: rule 1 denies this for terminal_exec only",
		"terminal_create is denied" });
	expect_warnings(load_text("rules:\n"
				  "- {match: {command: '^(git|ls)$'}, action: allow}\n"
				  "- {match: {command: '^git\\b'}, action: allow}\n"
				  "- {match: {command: '^git (push|pull)'}, action: confirm}\n"
				  "- {match: {command: '^git push\\b'}, action: deny}\n"
				  "- {match: {command: '^(git|ls)\\b'}, action: confirm}\n"
				  "- {match: {tool: 'terminal_.*'}, action: allow}\n"
				  "- {match: {tool: terminal_kill|terminal_list}, action: deny}\n"
				  "- {match: {tool: '.*'}, action: confirm}\n"
				  "- {match: {path: x}, action: deny}\n"),
	    4,
	    (const char *[]){ "4: warning: rule 3 can never be reached: rule 2",
		"rule 4 can never be reached: rule 2", "rule 7 can never be reached: rule 6",
		"rule 9 can never be reached: rule 8" });
	expect_warnings(load_text("rules:\n"
				  "- {match: {command: 'make test'}, action: allow}\n"
				  "- {match: {command: '^ls|pwd'}, action: allow}\n"
				  "- {match: {command: '(?i)^(npm|node) '}, action: allow}\n"
				  "- {match: {tool: Bash}, action: deny}\n"
				  "- {match: {tool: 'agents_.*'}, action: deny}\n"
				  "- {match: {tool: agent_raed_file}, action: allow}\n"
				  "- {match: {tool: 'docs__.*|terminal_create'}, action: allow}\n"),
	    5,
	    (const char *[]){ "2: warning: rule 1 is not anchored", "rule 2 is not anchored",
		"no tool \"Bash\"", "'agents_.*' matches none", "did you mean agent_read_file" });
	expect_warnings(
	    load_text("rules:\n"
		      "- {match: {command: '.*make test'}, action: allow}\n"
		      "- {match: {tool: 'agent_.*|terminl_.*'}, action: confirm}\n"
		      "- {match: {tool: '.*write'}, action: deny}\n"
		      "- {match: {tool: mcp__signalbox__terminal_kill}, action: deny}\n"
		      "- {match: {tool: terminal_input, command: rm}, action: deny}\n"
		      "- {match: {tool: 'terminal_(create)?(kill)?'}, action: allow}\n"),
	    5,
	    (const char *[]){ "rule 1 is not anchored", "'terminl_.*' matches none",
		"'.*write' matches none", "did you mean terminal_kill", "takes no command" });
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wrong_file_is_refused_with_its_line),
		cmocka_unit_test(a_slip_that_would_leave_a_rule_dead_is_refused),
		cmocka_unit_test(any_regex_is_checked_safely_and_an_escaped_one_loads),
		cmocka_unit_test(a_name_with_one_wrong_letter_is_near),
		cmocka_unit_test(a_repeated_group_matches_the_longest_command),
		cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
		cmocka_unit_test(examples_take_the_names_that_their_rule_wants),
		cmocka_unit_test(warnings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
