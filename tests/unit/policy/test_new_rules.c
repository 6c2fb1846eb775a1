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
	{ "match: {command: '^make deploy'}", "exact", "make deploy", true },
	{ "match: {command: '^make deploy'}", "exact", "make test", false },
	{ "match: {command: '^make deploy'}", "exact", "ssh box", false },
	{ "match: {command: '^make deploy'}, remember: false", "exact", "make deploy", false },
	{ "match: {command: '^ssh'}, reason: reworded", "exact", "ssh box", false },
	{ "match: {command: '^make deploy'}", "secrets", "", false },

	{ "match: {command: '^make deploy'}", "prefix", "make", true },
	{ "match: {command: '^make deploy'}", "prefix", "make deploy now", true },
	{ "match: {command: '^make deploy'}", "prefix", "make test", false },
	{ "match: {command: '^make deploy'}", "prefix", "mak", false },
	{ "match: {command: '^make deploy'}", "prefix", "echo make", false },
	{ "match: {command: 'push .*main'}", "prefix", "git push", true },
	{ "match: {command: 'terraform apply'}", "prefix", "make", false },
	{ "match: {command: '--prod'}, examples: ['vercel --prod']", "prefix", "vercel", true },
	{ "match: {command: '--prod'}, examples: ['vercel --prod']", "prefix", "make", false },

	{ "match: {command: '^make deploy'}", "prefix", "make", false, .contained = true },
	{ "match: {command: '^make deploy'}", "exact", "make deploy", false, .contained = true },
	{ "match: {command: '^make deploy', contained: true}", "exact", "make deploy", true, true },
	{ "match: {command: '^make deploy', contained: true}", "prefix", "make", true, true },

	{ "match: {command: '^make deploy', caller: operator}", "exact", "make deploy", true },
	{ "match: {command: '^make deploy', caller: ci}", "prefix", "make", false },
	{ "match: {command: '^make deploy', workspace: ws}", "exact", "make deploy", true },
	{ "match: {command: '^make deploy', workspace: other}", "prefix", "make", false },

	{ "match: {path: '\\.sql$'}", "exact", "agent_write_file 'a b.sql'", true },
	{ "match: {path: '\\.sql$'}", "exact", "agent_write_file a.txt", false },
	{ "match: {tool: 'db__.*'}", "exact", "db__query", true },
	{ "match: {tool: network_connect}", "exact", "network_connect a.test:443", true },
	{ "match: {tool: network_connect}", "exact", "make \"deploy", false },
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

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(commands_and_prefixes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
