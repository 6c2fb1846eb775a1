/* Which grants a reload names for a rule that it brings. */
#include "lib/secret.h"
#include "lib/text.h"
#include "policy/new_rules.h"
#include "tests/unit/judging.h"

#define REST                                                           \
	"- {match: {command: '^ssh'}, action: confirm}\n"              \
	"- {match: {command: '.*', contained: true}, action: allow}\n" \
	"- {match: {tool: '.*'}, action: allow}\n"

static const struct {
	const char *rule, *kind, *command;
	bool is_named;
	bool contained;
} cases[] = {
	{ "match: {command: '^ship deploy'}", "exact", "ship deploy", true },
	{ "match: {command: '^ship deploy'}", "exact", "ship test", false },
	{ "match: {command: '^ship deploy'}", "exact", "ssh box", false },
	{ "match: {command: '^ship deploy'}, remember: false", "exact", "ship deploy", false },
	{ "match: {command: '^make deploy'}", "exact", "make deploy", false }, /* no grant counts */
	{ "match: {command: '^ssh'}, reason: reworded", "exact", "ssh box", false },
	{ "match: {command: '^ship deploy'}", "secrets", "", false },

	{ "match: {command: '^ship deploy'}", "prefix", "ship", true },
	{ "match: {command: '^ship deploy'}", "prefix", "ship deploy now", true },
	{ "match: {command: '^ship deploy'}", "prefix", "ship test", false },
	{ "match: {command: '^ship deploy'}", "prefix", "shi", false },
	{ "match: {command: '^ship deploy'}", "prefix", "echo ship", false },
	{ "match: {command: 'push .*main'}", "prefix", "git push", true },
	{ "match: {command: 'terraform apply'}", "prefix", "ship", false },
	{ "match: {command: '--prod'}", "prefix", "upload", true },
	{ "match: {command: '\\bdeploy\\b'}", "prefix", "ship", true },
	{ "match: {command: '--prod'}", "exact", "upload", false },
	{ "match: {command: '--prod'}, examples: ['upload --prod']", "prefix", "upload", true },
	{ "match: {command: '--prod'}, examples: ['upload --prod']", "prefix", "ship", false },

	{ "match: {command: '^ship deploy'}", "prefix", "ship", false, .contained = true },
	{ "match: {command: '^ship deploy'}", "exact", "ship deploy", false, .contained = true },
	{ "match: {command: '^ship deploy', contained: true}", "exact", "ship deploy", true, true },
	{ "match: {command: '^ship deploy', contained: true}", "prefix", "ship", true, true },

	{ "match: {command: '^ship deploy', caller: operator}", "exact", "ship deploy", true },
	{ "match: {command: '^ship deploy', caller: ci}", "prefix", "ship", false },
	{ "match: {command: '^ship deploy', workspace: ws}", "exact", "ship deploy", true },
	{ "match: {command: '^ship deploy', workspace: other}", "prefix", "ship", false },

	{ "match: {path: '\\.sql$'}", "exact", "agent_write_file 'a b.sql'", true },
	{ "match: {path: '\\.sql$'}", "exact", "agent_write_file a.txt", false },
	{ "match: {tool: 'db__.*'}", "exact", "db__query", true },
	{ "match: {tool: network_connect}", "exact", "network_connect a.test:443", true },
	{ "match: {tool: network_connect}", "exact", "ship \"deploy", false },
};

static bool
is_named(const char *rule, struct stored_grant grant)
{
	char *text = xasprintf("rules:\n- {action: confirm, %s}\n" REST, rule);
	struct policy *before = load_text("rules:\n" REST), *after = load_text(text);
	json_t *outline = policy_outline(before);
	struct new_rules *rules = new_rules_find(after, outline);

	grant.callers[0] = "local";
	grant.callers[1] = "operator";
	grant.workspace = "ws";
	grant.root = ROOT;
	grant.home = "/home/me";
	json_t *covered = new_rules_covered_by(rules, &grant);
	size_t count = json_array_size(covered);

	assert_true(count <= 1);
	assert_int_equal(json_get_integer(json_array_get(covered, 0), "line", 2), 2);
	json_decref(covered);
	new_rules_free(rules);
	json_decref(outline);
	policy_free(before);
	policy_free(after);
	free(text);
	return count == 1;
}

static void
commands_and_prefixes(void **state UNUSED)
{
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (is_named(cases[i].rule,
			(struct stored_grant){ cases[i].kind, cases[i].command, cases[i].command,
			    .contained = cases[i].contained }) != cases[i].is_named)
			fail_msg("%s: %s `%s` is %s", cases[i].rule, cases[i].kind,
			    cases[i].command, cases[i].is_named ? "not named" : "named");
}

static bool
action_is_named(const char *rule, const char *given_for)
{
	struct policy *asking = load_text("rules: [{match: {command: '.*'}, action: confirm}]");
	struct digest key = secret_digest(judge_line(asking, given_for, NULL)->parts->scopes->key);

	policy_free(asking);
	return is_named(rule, (struct stored_grant){ "action", key.text, given_for });
}

static void
actions_and_folders(void **state UNUSED)
{
	const char *to_main =
	    "match: {command: '^git push .*main'}, examples: ['git push origin main']";
	struct stored_grant folder = { "folder", "/home/me/notes", "cat ~/notes/a" };

	assert_true(action_is_named("match: {command: '^git commit'}", "git commit -m a"));
	assert_true(action_is_named(to_main, "git push origin topic"));
	assert_true(action_is_named("match: {command: '^git push .*main'}", "git push origin a"));
	assert_true(action_is_named("match: {command: '^ssh .*reboot'}", "ssh box ls"));
	assert_false(action_is_named("match: {command: '^ssh prod '}", "ssh box ls"));
	assert_false(action_is_named("match: {command: '--amend'}", "git commit -m a"));
	assert_false(action_is_named(to_main, "git commit -m a"));
	/* Under this rule the action is a narrower one, which nobody has granted. */
	assert_false(action_is_named("match: {command: '^git commit -a'}", "git commit -a"));
	assert_true(is_named("match: {outside: true}", folder));
	assert_false(is_named(to_main, folder));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(commands_and_prefixes),
		cmocka_unit_test(actions_and_folders),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
