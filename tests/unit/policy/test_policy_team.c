/* What a team's rules add to a person's. */
#include "lib/text.h"
#include "policy/team.h"
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"

static const char team_text[] =
    "rules:\n"
    "- {match: {command: '^make deploy'}, action: deny, reason: \"never\\u200b\"}\n"
    "- {match: {command: '^make seed'}, action: confirm}\n"
    "- {match: {command: '^make wipe'}, action: confirm, remember: false}\n"
    "- {match: {command: '^git push'}, action: confirm, reason: tell the team}\n"
    "- {match: {command: '^gh pr view'}, action: confirm}\n"
    "- {match: {path: '^infra/|/private/'}, action: confirm}\n"
    "- {match: {tool: network_connect, arguments: {host: '^prod[.]'}}, action: deny}\n"
    "- {match: {tool: db__query, arguments: {sql: DROP}}, action: confirm}\n";

static struct policy *builtin, *allow_all, *team;
static const char *top;

static const struct judgement *
judge_both(const struct policy *own, const char *tool, json_t *arguments_take)
{
	static struct judgement judgement;
	struct policy_question question = question_of(tool, arguments_take);

	judgement_clear(&judgement);
	policy_judge(own, &question, &judgement);
	enum verdict before = judgement.verdict;
	bool was_contained = judgement.contained;

	team_guard(&question, &judgement);
	question.top = top;
	team_tighten(team, &question, &judgement);
	assert_true(judgement.verdict >= before);
	assert_int_equal(judgement.contained, was_contained);
	json_decref(arguments_take);
	return &judgement;
}

static const struct judgement *
judge(const struct policy *own, const char *line)
{
	return judge_both(own, "agent_execute_command", json_build("{ss}", "command", line));
}

static const struct judged_part *
deciding(const struct judgement *judgement)
{
	return &judgement->parts[judgement->deciding];
}

static void
expect_under_both(enum verdict verdict, const char *const *lines)
{
	for (; *lines != NULL; lines++) {
		expect_verdict(judge(builtin, *lines), verdict, *lines);
		expect_verdict(judge(allow_all, *lines), verdict, *lines);
	}
}

#define EXPECT(verdict, ...) expect_under_both(verdict, (const char *[]){ __VA_ARGS__, NULL })

static void
its_rules_see_what_the_defaults_see(void **state UNUSED)
{
	EXPECT(VERDICT_DENY, "make deploy", "ls && A=1 timeout 9 /usr/bin/make deploy",
	    "npx make deploy", "zsh -lc 'make deploy'", "echo $(make deploy)",
	    "bash <<E\nmake deploy\nE", "gh pr view && uv run make deploy");
	EXPECT(VERDICT_CONFIRM, "make seed", "make $X", "xargs make", "cat infra/a");
	EXPECT(VERDICT_ALLOW, "make test > log", "echo 'make deploy'", "f() { ls; }; A=1 f",
	    "sh build.sh", "cat \"$f\"");
	expect_verdict(judge_both(builtin, "agent_execute_command",
			   json_of("{'command': 'npx make deploy', 'sandbox': false}")),
	    VERDICT_DENY, "without the sandbox");
	expect_verdict(judge_both(allow_all, "network_connect", json_of("{'host': 'prod.a:443'}")),
	    VERDICT_DENY, "a connection");
	expect_verdict(judge_both(builtin, "agent_read_file", json_of("{'path': 'infra/a'}")),
	    VERDICT_CONFIRM, "a file tool");
}

static void
a_part_names_the_teams_rule(void **state UNUSED)
{
	const struct judgement *judgement = judge(builtin, "ls; make deploy");

	assert_int_equal(judgement->part_count, 2);
	assert_int_equal(judgement->parts[0].verdict, VERDICT_ALLOW);
	assert_string_equal(deciding(judgement)->rule_file, "team.yaml");
	assert_int_equal(deciding(judgement)->rule_line, 2);
	expect_contains(judgement->reason, "(team.yaml:2)");
	assert_null(strstr(judgement->reason, "\u200b"));
	assert_true(judgement->by_team);
	assert_false(judge(builtin, "git reset --hard")->by_team);
	expect_contains(judge(builtin, "git push")->reason, "tell the team (team.yaml:5); and ");
}

static void
a_grant_must_satisfy_both(void **state UNUSED)
{
	assert_non_null(deciding(judge(builtin, "make seed"))->grant_key);

	const struct judged_part *part = deciding(judge(builtin, "make wipe"));
	assert_true(part->always_asks && part->grant_key == NULL && part->words == NULL &&
	    part->scopes == NULL);

	/* It would borrow the keys, for which the person's policy lets no grant count. */
	part = &judge(builtin, "git push && make seed")->parts[1];
	assert_true(part->grant_key == NULL && part->words == NULL && part->scopes == NULL);

	struct policy *inside = load_text("rules: [{match: {outside: true}, action: confirm}, "
					  "{match: {read_only: true}, action: allow}]");
	assert_non_null(deciding(judge(inside, "cat ~/docs/a/b"))->scopes);
	assert_null(deciding(judge(inside, "cat ~/docs/private/b"))->scopes);
	policy_free(inside);

	part = deciding(judge_both(builtin, "db__query", json_of("{'sql': 'DROP x'}")));
	expect_contains(part->grant_key, "DROP x");
	expect_contains(part->covers, "DROP x");
}

static void
paths_start_at_the_top_of_its_repository(void **state UNUSED)
{
	top = "/home/me";
	EXPECT(VERDICT_ALLOW, "cat infra/a");
	expect_verdict(judge(allow_all, "cat ../infra/a"), VERDICT_CONFIRM, "above the root");
	top = NULL;
}

static void
changing_it_always_asks(void **state UNUSED)
{
	assert_true(deciding(judge_both(allow_all, "agent_write_file",
				 json_of("{'path': '.signalbox/policy.yaml', 'content': ''}")))
			->always_asks);
	assert_true(deciding(judge(allow_all, "ls; rm -r .signalbox"))->always_asks);
	assert_true(deciding(judge(allow_all, "echo > .signalbox/policy.yaml"))->always_asks);
	EXPECT(VERDICT_ALLOW, "cat .signalbox/policy.yaml");
}

/* judge_both() checks that. */
static void
it_never_loosens_and_never_moves_the_level(void **state UNUSED)
{
	static const char *const pieces[] = { "make seed", "make deploy", "git push", "gh pr view",
		"sudo ", "npx ", " && ", " | ", "; ", " $X", "'", "sh -c ", " > f", " infra/a",
		"git reset --hard", NULL };

	for (int round = 0; round < 2000; round++) {
		struct buf line = { 0 };

		roll_text(&line, pieces, 7);
		const struct judgement *judgement = judge(builtin, line.data);
		for (size_t i = 0; i < judgement->part_count; i++)
			assert_true(judgement->parts[i].verdict <= judgement->verdict);
		buf_free(&line);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(its_rules_see_what_the_defaults_see),
		cmocka_unit_test(a_part_names_the_teams_rule),
		cmocka_unit_test(a_grant_must_satisfy_both),
		cmocka_unit_test(paths_start_at_the_top_of_its_repository),
		cmocka_unit_test(changing_it_always_asks),
		cmocka_unit_test(it_never_loosens_and_never_moves_the_level),
	};
	struct error err;

	builtin = load_text(policy_builtin_text);
	allow_all = load_text("rules: [{match: {tool: '.*'}, action: allow}]");
	team = policy_parse_team("team.yaml", team_text, strlen(team_text), true, &err);
	if (team == NULL)
		fail_msg("%s", err.message);

	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	policy_free(builtin);
	policy_free(allow_all);
	policy_free(team);
	return failed;
}
