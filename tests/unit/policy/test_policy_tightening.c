/* Rules with `only_tightens`. */
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"

#define ASK_ALL "  - {match: {command: '.*'}, action: confirm, only_tightens: true}\n"
#define PLAIN_ALLOW "  - {match: {command: '^deploy( |$)'}, action: allow, sandboxed: true}\n"

static void
asks_only_about_what_it_matches(UNUSED void **state)
{
	struct policy *policy = load_text(
	    "extends: default\nrules:\n"
	    "  - {match: {command: '^(rm|npm) '}, action: confirm, only_tightens: true,\n"
	    "     reason: mine, examples: [npm test]}\n"
	    "  - {match: {command: '^npm exec'}, action: deny}\n"
	    "  - {match: {path: '^infra/'}, action: confirm, only_tightens: true, remember: false}\n");
	json_t *warnings = policy_warnings(policy);

	assert_int_equal(json_array_size(warnings), 0);
	EXPECT_LINES(policy, VERDICT_ALLOW, "ls", "make");
	EXPECT_LINES(policy, VERDICT_CONFIRM, "rm a", "ls; env npm test", "cat infra/a");
	EXPECT_LINES(policy, VERDICT_DENY, "rm -rf /", "npm exec x");
	assert_string_equal(judge_line(policy, "npm test", NULL)->reason, "mine");
	expect_contains(judge_line(policy, "npm publish", NULL)->reason, "publishes");
	assert_false(judge_line(policy, "npm test", NULL)->parts[0].always_asks);
	assert_true(judge_line(policy, "rm -r infra/a", NULL)->parts[0].always_asks);
	json_decref(warnings);
	policy_free(policy);
}

static void
never_loosens_a_verdict_or_moves_a_level(UNUSED void **state)
{
	static const char *const bases[] = { "default", "cautious", "trusting", "strict" };
	static const char *const starts[] = { "", "", "env ", "npx ", "nice ", "ls && ", "cd a; ",
		"git fetch; ", "xargs ", "uv run " };
	static const char *const commands[] = { "ls", "npm test", "git push", "git fetch",
		"sudo id", "rm -rf /", "rm a", "deploy", "gh pr view", "cat .env", "cat ~/a",
		"git $X", "git reset --hard", "zsh -c 'git fetch'", "cat a >/dev/sda" };

	for (size_t i = 0; i < COUNT_OF(bases); i++) {
		char *plain = xasprintf("extends: %s\nrules:\n" PLAIN_ALLOW, bases[i]);
		char *tight = xasprintf("extends: %s\nrules:\n" ASK_ALL PLAIN_ALLOW, bases[i]);
		struct policy *before = load_text(plain), *after = load_text(tight);

		for (int round = 0; round < 600; round++) {
			const char *start = starts[roll(COUNT_OF(starts))];
			char *line = xasprintf("%s%s", start, commands[roll(COUNT_OF(commands))]);
			const char *facts = roll(4) > 0 ? "{'contained': true}" : NULL;
			struct judgement was = *judge_line(before, line, facts);
			const struct judgement *is = judge_line(after, line, facts);

			expect_verdict(
			    is, was.verdict == VERDICT_DENY ? VERDICT_DENY : VERDICT_CONFIRM, line);
			if (is->contained != was.contained)
				fail_msg("%s, under %s, changes its level", line, bases[i]);
			free(line);
		}
		policy_free(before);
		policy_free(after);
		free(plain);
		free(tight);
	}
}

static void
is_refused_where_it_has_no_meaning(UNUSED void **state)
{
	static const char *const rules[] = { "match: {command: a}, action: allow",
		"match: {command: a}, action: deny", "match: {tool: '.*'}, action: confirm",
		"match: {command: a, contained: true}, action: confirm",
		"match: {command: a}, action: confirm, sandboxed: true" };

	for (size_t i = 0; i < COUNT_OF(rules); i++) {
		char *text = xasprintf("rules: [{%s, only_tightens: true}]", rules[i]);
		struct error err;

		assert_null(policy_parse("p.yaml", text, strlen(text), &err));
		expect_contains(err.message, "p.yaml:1: only_tightens goes with");
		free(text);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(asks_only_about_what_it_matches),
		cmocka_unit_test(never_loosens_a_verdict_or_moves_a_level),
		cmocka_unit_test(is_refused_where_it_has_no_meaning),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
