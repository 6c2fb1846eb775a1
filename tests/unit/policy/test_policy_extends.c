/* Policies made of several files: `extends`, `restrictions`, and a team's file. */
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"

#define RULE(command, action) "- {match: {command: '" command "'}, action: " action "}\n"

/* `arg` holds names and texts by turns, and ends with NULL. */
static int
read_listed(const char *from UNUSED, const char *path, struct policy_source *out, void *arg,
    struct error *err)
{
	for (const char **file = arg; *file != NULL; file += 2) {
		if (text_equal(file[0], path)) {
			*out = (struct policy_source){ file[0], file[0], file[1], strlen(file[1]) };
			return 0;
		}
	}
	return error_set(err, ERR_NOT_FOUND, "%s: no such file", path);
}

static struct policy *
load_first(const char **files, struct error *err)
{
	return policy_load(
	    &(struct policy_source){ files[0], files[0], files[1], strlen(files[1]) },
	    &(struct policy_reader){ read_listed, files }, err);
}

static struct policy *
load_files(const char **files)
{
	struct error err;
	struct policy *policy = load_first(files, &err);

	if (policy == NULL)
		fail_msg("%s", err.message);
	return policy;
}

static void
expect_rule(const struct policy *policy, const char *line, enum verdict verdict, const char *file,
    int rule_line)
{
	const struct judgement *judgement = judge_line(policy, line, NULL);

	expect_verdict(judgement, verdict, line);
	assert_string_equal(judgement->parts[judgement->deciding].rule_file, file);
	assert_int_equal(judgement->parts[judgement->deciding].rule_line, rule_line);
}

static void
own_rules_come_first_and_each_keeps_its_place(void **state UNUSED)
{
	struct policy *policy = load_files((const char *[]){ "/a",
	    "assignments: [A=1]\nrules:\n" RULE("^ls -l", "deny") "extends: /b\n", "/b",
	    "extends: /c\nrules:\n", "/c",
	    "backend: {name: c, url: 'http://localhost:1', path: /c}\nassignments: [C=1]\nrules:\n"
	    "- {match: {command: '^ls'}, action: allow, examples: [ls -l]}\n"
	    "- {match: {command: '^rm'}, action: confirm, remember: false}\n",
	    NULL });
	json_t *
	    outline = policy_outline(policy),
	   *last = json_of(
	       "{'number': 3, 'file': '/c', 'line': 5, 'action': 'confirm', "
	       "'reason': 'rule 3 asks about it', 'remember': false, 'match': {'command': '^rm'}}");

	expect_rule(policy, "ls -l", VERDICT_DENY, "/a", 3);
	expect_rule(policy, "A=1 C=1 ls", VERDICT_ALLOW, "/c", 4);
	EXPECT_LINES(policy, VERDICT_CONFIRM, "B=1 ls");
	assert_null(policy_backend(policy));
	assert_true(json_equal(json_array_get(outline, 2), last));
	json_decref(last);
	json_decref(outline);
	policy_free(policy);
}

static void
a_built_in_policy_has_the_rules_and_lines_of_its_file(void **state UNUSED)
{
	static const char *const names[][2] = { { "default", "conf/policy.yaml" },
		{ "Cautious", "conf/policy-cautious.yaml" },
		{ "trusting", "conf/policy-trusting.yaml" },
		{ "strict", "conf/policy-strict.yaml" } };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		char *text = xasprintf("extends: %s\n", names[i][0]),
		     *shown = xasprintf("built-in %s", names[i][1]);
		struct policy *extending = load_text(text), *file = load_file(names[i][1]);
		json_t *got = policy_outline(extending), *wanted = policy_outline(file), *rule;
		size_t index;

		json_array_foreach(wanted, index, rule)
			if (text_equal(json_get_text(rule, "file"), "p.yaml"))
				json_object_set_new(rule, "file", json_string(shown));
		assert_true(json_array_size(got) > 0 && json_equal(got, wanted));
		assert_true(policy_contains(extending));
		for (size_t k = 0; k < json_array_size(got); k++)
			json_object_del(json_array_get(got, k), "number");
		json_array_foreach(got, index, rule)
			for (size_t k = 0; k < index; k++)
				assert_false(json_equal(rule, json_array_get(got, k)));
		json_decref(got);
		json_decref(wanted);
		policy_free(extending);
		policy_free(file);
		free(shown);
		free(text);
	}
}

static void
restrictions_are_the_denials_and_questions_alone(void **state UNUSED)
{
	struct policy *policy = load_text("rules:\n" RULE("^git push fork",
	    "allow") "- restrictions: default\n"
		     "- {match: {tool: '.*'}, action: allow, examples: [make]}\n");

	expect_rule(policy, "make", VERDICT_ALLOW, "p.yaml", 4);
	expect_rule(policy, "git push fork", VERDICT_ALLOW, "p.yaml", 2);
	EXPECT_LINES(policy, VERDICT_DENY, "sudo id");
	EXPECT_LINES(policy, VERDICT_CONFIRM, "git push", "git reset --hard");
	/* The default asks about these only after its allow for every command. */
	expect_verdict(judge_take(policy, "network_connect", json_of("{'host': 'a:1'}"), NULL),
	    VERDICT_ALLOW, "a connection");
	policy_free(policy);

	policy = load_text("rules:\n- restrictions: strict\n" RULE("^(make|rm)", "allow"));
	EXPECT_LINES(policy, VERDICT_ALLOW, "make");
	EXPECT_LINES(policy, VERDICT_DENY, "rm a", "ls");
	policy_free(policy);
}

static void
a_wrong_chain_is_refused_with_its_file_and_line(void **state UNUSED)
{
	static const char *const wrong[][4] = {
		{ "\nextends: defualt\n", "", "/a:2:", "did you mean default?" },
		{ "extends: /gone\n", "", "/a:1: cannot extend /gone", "cautious" },
		{ "extends: [default, /b]\n", "", "/a:1:", "not a list" },
		{ "extends:\n", "", "/a:1:", "one path" },
		{ "extends: \"a\\nb\"\n", "", "/a:1:", "line break" },
		{ "extends:\xc2\xa0/b\n", "", "/a:1:", "no-break space" },
		{ "```yaml\nextends: /b\n```\n", "", "/a:1:", "Markdown" },
		{ "extends: /a\n", "", "/a:1:", "cycle" },
		{ "extends: /b\n", "\n\nextends: /a\n", "/b:3:", "leads back to /a" },
		{ "extends: /b\n", "", "/b:1:", "needs rules" },
		{ "extends: /b\n", "rules:\n" RULE("(", "deny"), "/b:2:", "invalid regex" },
		{ "extends: default\nrules: {match: {}, action: deny}\n", "", "/a:2:", "a dash" },
		{ "extends: /b\nrules:\n- {match: {command: '^a'}, action: allow, examples: [b]}\n",
		    "rules:\n" RULE("^b", "deny"), "/a:3:", "rule 2, at /b:2, gives it deny" },
		{ "rules:\n- restrictions: /b\n", "", "/a:2:", "no built-in policy" },
		{ "rules:\n- {restrictions: default, action: deny}\n", "",
		    "/a:2:", "stands alone" },
		{ "rules:\n- restrictions: strict\n- restrictions: strict\n", "",
		    "/a:3:", "already" },
		{ "rules:\n- match: {}\n  action: allow\n  remember: false\n", "",
		    "/a:4:", "only goes with action: confirm" },
		{ "rules:\n- {match: {contained: true}, action: allow, sandboxed: true}\n", "",
		    "/a:2:", "sandboxed only goes" },
	};
	struct error err;

	for (size_t i = 0; i < COUNT_OF(wrong); i++) {
		assert_null(load_first(
		    (const char *[]){ "/a", wrong[i][0], "/b", wrong[i][1], NULL }, &err));
		expect_contains(err.message, wrong[i][2]);
		expect_contains(err.message, wrong[i][3]);
	}
}

/* Each file extends any of them, a missing one, or none. Following the names tells what to expect.
 */
static void
any_chain_loads_in_order_or_is_refused(void **state UNUSED)
{
	enum {
		FILES = 12,
		MISSING = FILES,
		NONE,
		MOST = 9
	};

	for (int round = 0; round < 400; round++) {
		struct arena arena = { 0 };
		const char *files[2 * FILES + 1] = { 0 };
		size_t next[FILES], length = 0, at = 0;
		bool seen[FILES] = { 0 };
		struct error err;

		for (size_t i = 0; i < FILES; i++) {
			next[i] = roll(5) > 0 ? i + 1 : roll(2) > 0 ? NONE : roll(NONE);
			files[2 * i] = arena_printf(&arena, "/%zu", i);
			files[2 * i + 1] =
			    arena_printf(&arena, "%sextends: /%zu\nrules:\n" RULE("^a", "deny"),
				next[i] == NONE ? "#" : "", next[i]);
		}
		struct policy *policy = load_first(files, &err);
		json_t *outline = policy != NULL ? policy_outline(policy) : NULL;

		for (; at < FILES && !seen[at] && length < MOST; at = next[at], length++) {
			seen[at] = true;
			if (outline != NULL)
				assert_string_equal(
				    json_get_or_empty(json_array_get(outline, length), "file"),
				    files[2 * at]);
		}
		assert_int_equal(json_array_size(outline), at == NONE ? length : 0);
		if (at != NONE)
			expect_contains(err.message,
			    at == MISSING  ? "no such file"
				: seen[at] ? "cycle"
					   : "at most 8 files");
		json_decref(outline);
		policy_free(policy);
		arena_free(&arena);
	}
}

static void
a_rule_that_surprises_gets_a_warning(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{ "default", RULE("^make deploy", "allow"),
		    "/a:3: warning: rule 1 runs the command outside" },
		{ "cautious", RULE("^(git push|make)\\b", "allow"), "add `contained: true`" },
		{ "default", RULE("^git push( -u)?|^make", "allow"), "add `contained: true`" },
		{ "default", "- {match: {path: '^data/'}, action: confirm}\n", "after a yes" },
		{ "default", "- {match: {tool: '.*'}, action: confirm}\n",
		    "hides all the rules of built-in" },
		{ "default", "- {match: {command: '.*', contained: true}, action: allow}\n",
		    "hides the rules on commands" },
		{ "default", "- restrictions: default\n" RULE("^sudo$", "deny"),
		    "at built-in conf/policy.yaml:" },
		{ "default", RULE("^make deploy", "deny") },
		{ "default", RULE("^git push\\b", "allow") RULE("^docker ps( -a)?$", "allow") },
		{ "default", "- {match: {command: '^make', contained: true}, action: confirm}\n" },
		{ "default", "- {match: {command: '^make'}, action: allow, sandboxed: true}\n" },
		{ "default", "- {match: {tool: 'docs__.*'}, action: allow}\n" },
		{ "default", "- {match: {caller: ci}, action: deny}\n" },
		{ "default", "- {match: {secret: true}, action: deny}\n" RULE("^cat", "deny") },
		{ "/b", RULE("ls", "deny"), "/b:2: warning: rule 1 is not anchored" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *text = xasprintf("extends: %s\nrules:\n%s", cases[i][0], cases[i][1]);
		struct policy *policy = load_files((const char *[]){ "/a", text, "/b",
		    "rules:\n- {match: {command: ls}, action: allow}\n- {match: {}, action: confirm}\n",
		    NULL });
		json_t *warnings = policy_warnings(policy);

		if (json_array_size(warnings) != (cases[i][2] != NULL))
			fail_msg("%s%s", text, json_format(warnings));
		if (cases[i][2] != NULL)
			expect_contains(
			    json_string_value(json_array_get(warnings, 0)), cases[i][2]);
		json_decref(warnings);
		policy_free(policy);
		free(text);
	}
}

static void
a_team_file_only_tightens(void **state UNUSED)
{
	static const char *const wrong[][2] = {
		{ "rules:\n" RULE("^a", "allow"), "so allow" },
		{ "\nextends: default\n", "so extends" },
		{ "rules:\n- restrictions: default\n", "so restrictions" },
		{ "rules: []\nAssignments: [A=1]\n", "so assignments" },
		{ "rules: []\nbackend: {}\n", "so backend" },
	};
	static const char good[] = "rules:\n" RULE("^make deploy", "deny");
	struct error err;

	for (size_t i = 0; i < COUNT_OF(wrong); i++) {
		assert_null(policy_parse_team("t", wrong[i][0], strlen(wrong[i][0]), false, &err));
		expect_contains(err.message, "t:2: a team's policy can only tighten");
		expect_contains(err.message, wrong[i][1]);
	}
	struct policy *policy = policy_parse_team("t", good, strlen(good), true, &err);
	assert_int_equal(policy_rule_count(policy), 1);
	expect_rule(policy, "ls && make deploy", VERDICT_DENY, "t", 2);
	EXPECT_LINES(policy, VERDICT_ALLOW, "make test > log");
	policy_free(policy);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(own_rules_come_first_and_each_keeps_its_place),
		cmocka_unit_test(a_built_in_policy_has_the_rules_and_lines_of_its_file),
		cmocka_unit_test(restrictions_are_the_denials_and_questions_alone),
		cmocka_unit_test(a_wrong_chain_is_refused_with_its_file_and_line),
		cmocka_unit_test(any_chain_loads_in_order_or_is_refused),
		cmocka_unit_test(a_rule_that_surprises_gets_a_warning),
		cmocka_unit_test(a_team_file_only_tightens),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
