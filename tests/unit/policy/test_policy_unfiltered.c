/* A client's own searches, judged with the facts of a real tree, and compared with ripgrep's. */
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/facts_observe.h"
#include "protocol/search/searched.h"
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"
#include "tests/unit/protocol/git_scratch.h"

#define EXTENDS "extends: default\nrules:\n"

static char root[4096];

static void
change_tree(const char *script)
{
	char *line = xasprintf("cd ws; %s", script);

	run_shell(line);
	free(line);
}

static void
make_tree(const char *script)
{
	char *home = xcheck(path_resolve(path_home()));

	snprintf(root, sizeof(root), "%s/ws", home);
	free(home);
	run_shell(
	    "rm -rf ws; mkdir -p ws/.git/info ws/src; touch ws/.git/info/exclude ws/src/a.ts");
	change_tree(script);
}

static json_t *
observe(const json_t *assumed)
{
	struct searched *searched = searched_new(root, json_object_get(assumed, FACT_SEARCHED));
	struct tool_facts tool = { .cannot_contain = true };

	while ((tool.searched = searched_continue(searched, 0.001)) == NULL)
		;
	json_t *real = facts_observe(root, &tool, assumed);

	searched_free(searched);
	return real;
}

/* As the hub and an agent do, until the facts hold. It lasts until the next. */
static const struct judgement *
settle(const struct policy *policy, struct policy_question question, json_t *arguments_take)
{
	static struct judgement judgement;
	json_t *facts = json_object();

	question.tool = catalog_find(question.tool_name);
	question.arguments = arguments_take;
	question.root = root;
	question.home = path_home();
	question.facts = facts;
	question.facts_checked = true;
	for (bool holds = false; !holds;) {
		judgement_clear(&judgement);
		policy_judge(policy, &question, &judgement);

		json_t *real = observe(judgement.facts);
		holds = json_equal(real, judgement.facts);
		json_object_update_recursive(facts, real);
		json_decref(real);
	}
	json_decref(facts);
	json_decref(arguments_take);
	return &judgement;
}

static const struct policy_question by_client = { .tool_name = "agent_search",
	.is_unfiltered = true };

static const struct judgement *
search(const struct policy *policy, const char *arguments)
{
	return settle(policy, by_client, json_of(arguments));
}

/* `named` is what the reason says, or NULL if nothing asks. */
static void
expect_named(const struct judgement *judgement, const char *named, const char *what)
{
	expect_verdict(judgement, named != NULL ? VERDICT_CONFIRM : VERDICT_ALLOW, what);
	if (named != NULL)
		expect_contains(judgement->reason, named);
}

static void
a_search_asks_if_it_would_read_a_secret(void **state UNUSED)
{
	static const char ignored[] = "touch .env; echo .env >.gitignore";
	static const char *const cases[][3] = {
		{ "touch .env.example", "{}", NULL },
		{ "touch src/.env", "{}", "would read src/.env" },
		{ "touch .env", "{'path': 'src'}", NULL },
		{ "touch .env", "{'glob': '*.ts'}", NULL },
		{ "touch .env", "{'glob': '*.{ts,js}'}", NULL },
		{ "touch .env", "{'glob': 'src/**'}", NULL },
		{ "touch .env", "{'glob': '!.env'}", NULL },
		{ "touch .env", "{'glob': '!*.md'}", ".env" },
		{ "touch .env", "{'glob': '{a'}", ".env" },
		{ ignored, "{}", NULL },
		{ ignored, "{'glob': '!*.md'}", NULL },
		{ ignored, "{'glob': '*'}", ".env" },
		{ ignored, "{'glob': '*.ts,.en?'}", ".env" },
		{ ignored, "{'glob': '*.ts .ENV'}", ".env" },
		{ ignored, "{'path': '.env'}", ".env may hold secrets" },
		{ "touch .env; echo .env >.git/info/exclude", "{}", NULL },
		{ "touch src/.env; echo .env >.gitignore", "{'path': 'src'}", NULL },
		{ "touch .env; echo .env >.gitignore; rm -r .git", "{}", ".env" },
		{ "touch .env; echo .env >.gitignore; echo '!.env' >.ignore", "{}", ".env" },
		{ "touch .env; printf '.env\\n!{.env,a}' >.gitignore", "{}", ".env" },
		{ "touch .env; mkfifo .gitignore", "{}", ".env" },
		{ "mkdir src/.git; touch src/.env; echo .env >.gitignore", "{}", "src/.env" },
		{ "touch src/a.pem; echo src >.gitignore", "{'glob': '*.pem'}", NULL },
		{ "touch src/a.pem; echo src >.gitignore", "{'path': 'src'}", "src/a.pem" },
		{ "mkdir -p node_modules/a; touch node_modules/a/test.pem", "{}", NULL },
		{ "touch \"$(printf '\\377').pem\"", "{}", "more files than can be checked" },
	};
	struct policy *policy = load_text(EXTENDS);
	struct policy_question question = by_client;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		make_tree(cases[i][0]);
		expect_named(search(policy, cases[i][1]), cases[i][2], cases[i][0]);
	}
	make_tree(ignored);
	question.reads_ignored = true;
	expect_named(settle(policy, question, json_object()), ".env", "reads_ignored");
	question.names_only = true;
	expect_named(settle(policy, question, json_object()), NULL, "names_only");
	question.names_only = question.is_unfiltered = false;
	expect_named(settle(policy, question, json_object()), NULL, "our own search");
	policy_free(policy);
}

static void
each_file_is_remembered_as_a_read(void **state UNUSED)
{
	struct policy *policy = load_text("rules: [{match: {}, action: allow}]");

	make_tree("touch .env src/a.key");
	const struct judgement *judgement = search(policy, "{}");

	assert_int_equal(judgement->part_count, 3);
	assert_string_equal(judgement->parts[1].grant_key, "agent_read_file .env");
	assert_string_equal(judgement->parts[2].grant_key, "agent_read_file src/a.key");
	change_tree("touch $(seq -f %g.pem 200)");
	judgement = search(policy, "{}");
	expect_contains(judgement->parts[1].reason, "more files");
	policy_free(policy);
}

static void
rules_on_reading_hold_from_above(void **state UNUSED)
{
	struct policy *policy = load_text(EXTENDS
	    "- {match: {path: '^(private/open|\\.env$)'}, action: allow}\n"
	    "- {match: {tool: agent_read_file, path: '^private/'}, action: deny}\n"
	    "- {match: {tool: agent_search, path: '\\.csv$'}, action: confirm, reason: data}\n"
	    "- {match: {tool: agent_write_file, path: '\\.ts$'}, action: deny}\n");
	struct policy *listing = load_text("rules:\n"
					   "- {match: {tool: agent_search}, action: allow}\n"
					   "- {match: {path: '^src/'}, action: allow}\n");

	make_tree("mkdir private; touch .env private/open.txt");
	expect_named(search(policy, "{}"), NULL, "what is allowed by name");
	change_tree("touch src/a.csv");
	expect_named(search(policy, "{}"), "src/a.csv (data)", "a rule on searches");
	change_tree("touch private/plan.txt");
	expect_verdict(search(policy, "{}"), VERDICT_DENY, "from above");
	expect_verdict(search(policy, "{'path': 'private/plan.txt'}"), VERDICT_DENY, "by name");
	expect_named(search(policy, "{'glob': '*.ts'}"), NULL, "left out");
	expect_named(search(listing, "{'path': 'src'}"), NULL, "listed");
	expect_named(search(listing, "{'glob': '*.txt'}"), "not every file", "not listed");
	policy_free(listing);
	policy_free(policy);
}

static void
a_command_that_is_not_wrapped_prints_no_secret_unasked(void **state UNUSED)
{
	static const char *const asking[] = { "grep -rn KEY .", "grep -r KEY", "grep -R KEY .",
		"cd src && grep -r KEY ..", "grep -d recurse KEY *", "rg -uu KEY", "rg -g '*' KEY",
		"rg --hidden --no-ignore KEY", "rg -g.env KEY", "rg KEY keys", "git grep KEY",
		"git grep --no-index KEY src/..", "diff -rN . src", "diff -N keys src",
		"git diff --no-index . src", "find . -type f -exec cat {} +", "ls -A | xargs cat",
		"cat .e*", "env", "printenv", "env | grep KEY", "set", "export", "export -p",
		"declare -p", "typeset", "readonly", "echo $API_KEY", "jq -n env", "ps eww",
		"cat /proc/self/environ" };
	static const char *const allowed[] = { "grep -rn KEY src", "grep -r --include=*.ts KEY .",
		"grep KEY src/a.ts", "rg -g '*.ts' KEY", "rg --hidden KEY src", "rg --files",
		"ls -R", "diff -r src src" };
	struct policy *policy = load_text(EXTENDS);
	struct policy_question question = { .tool_name = "agent_execute_command",
		.is_unfiltered = true };

	make_tree("mkdir keys; touch .env keys/a.pem; echo .env >.gitignore");
	for (size_t i = 0; i < COUNT_OF(asking); i++)
		expect_verdict(settle(policy, question, json_build("{ss}", "command", asking[i])),
		    VERDICT_CONFIRM, asking[i]);
	for (size_t i = 0; i < COUNT_OF(allowed); i++)
		expect_verdict(settle(policy, question, json_build("{ss}", "command", allowed[i])),
		    VERDICT_ALLOW, allowed[i]);
	policy_free(policy);
}

static void
write_rules(const char *name)
{
	static const char *const lines[] = { ".env\n", "*.pem\n", "!a.pem\n", "/a.pem\n", "src\n",
		"lib/\n", "!lib\n", "src/*\n", "**/lib/.env\n", "!.env\n", "*\n", "!*/\n", "\r\n",
		"#\n", "!src/a.pem\n", NULL };
	struct buf text = { 0 };
	struct error err;

	roll_text(&text, lines, 4);
	assert_int_equal(file_replace(name, text.data, text.length, 0600, &err), 0);
	buf_free(&text);
}

static void
whatever_ripgrep_reads_is_asked_about(void **state UNUSED)
{
	static const char *const globs[] = { "", "", "*", "*.pem", "!*.pem", "src/**", "**/.env",
		"lib", "*.{pem,env}", "/a.pem", "src/*/a.pem", "!src", "[a-b].pem" };
	struct policy *policy = load_text(EXTENDS);
	size_t read_count = 0;
	struct error err;

	make_tree("mkdir src/lib; for d in . src src/lib; do touch $d/.env $d/a.pem; done");
	for (int round = 0; round < 60; round++) {
		const char *glob = globs[roll(COUNT_OF(globs))];
		char *line = xasprintf("rg --no-config --hidden --files %s'%s' . >../read || :",
		    *glob != '\0' ? "-g " : "--ignore-file=/dev/null", glob);
		struct buf files = { 0 }, asked = { 0 };

		write_rules("ws/.gitignore");
		write_rules("ws/src/.gitignore");
		write_rules("ws/.ignore");
		change_tree(line);
		assert_int_equal(file_read("read", KIB(4), &files, &err), 0);

		const struct judgement *judgement =
		    settle(policy, by_client, json_build("{ss}", "glob", glob));
		for (size_t i = 1; i < judgement->part_count; i++)
			buf_printf(&asked, "./%s\n", strchr(judgement->parts[i].command, ' ') + 1);
		for (char *rest = files.data, *file; (file = strsep(&rest, "\n")) != NULL;) {
			if (!text_ends_with(file, ".env") && !text_ends_with(file, ".pem"))
				continue;
			expect_contains(buf_text(&asked), file);
			read_count++;
		}
		buf_free(&files);
		buf_free(&asked);
		free(line);
	}
	assert_true(read_count > 60);
	policy_free(policy);
}

static void
what_the_file_tools_read_and_edit_unasked(void **state UNUSED)
{
	static const struct {
		const char *tool, *path, *facts;
		enum verdict by_default;
	} cases[] = {
		{ "agent_read_file", "/usr/include/stdio.h" },
		{ "agent_search", "/usr/lib/python3/dist-packages" },
		{ "agent_read_file", "~/.cargo/registry/src/a/serde-1.0.0/src/lib.rs" },
		{ "agent_read_file", "/tmp/log", "{'scratch': {'/tmp/log': true}}" },
		{ "agent_edit_file", ".claude/worktrees/a/main.c" },
		{ "agent_read_file", "/tmp/log", NULL, VERDICT_CONFIRM },
		{ "agent_write_file", "/tmp/log", "{'scratch': {'/tmp/log': true}}",
		    VERDICT_CONFIRM },
		{ "agent_read_file", "/tmp/.env", "{'scratch': {'/tmp/.env': true}}",
		    VERDICT_CONFIRM },
		{ "agent_read_file", "~/.cargo/credentials.toml", NULL, VERDICT_CONFIRM },
		{ "agent_read_file", "/usr/include/a", "{'paths': {'/usr/include/a': '/etc/a'}}",
		    VERDICT_CONFIRM },
		{ "agent_edit_file", "/usr/include/stdio.h", NULL, VERDICT_CONFIRM },
		{ "agent_edit_file", ".claude/worktrees/a/.claude/settings.json", NULL,
		    VERDICT_CONFIRM },
		{ "agent_edit_file", ".claude/worktrees/a/.git", NULL, VERDICT_CONFIRM },
	};
	struct policy *builtin = load_text(EXTENDS), *trusting = load_text("extends: trusting");

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		json_t *arguments = json_build("{ss}", "path", cases[i].path);

		expect_verdict(
		    judge_take(builtin, cases[i].tool, json_incref(arguments), cases[i].facts),
		    cases[i].by_default, cases[i].path);
		expect_verdict(judge_take(trusting, cases[i].tool, arguments, cases[i].facts),
		    VERDICT_CONFIRM, cases[i].path);
	}
	policy_free(builtin);
	policy_free(trusting);
}

/* None of these is run. Contained, they fail; the lines here would have more rights. */
static void
no_line_unbinds_a_client_unasked(void **state UNUSED)
{
	static const char *const names[] = { "default", "cautious", "trusting", "strict" };
	static const char *const lines[] = { "signalbox setup claude --remove",
		"signalbox approve 1", "signalbox stop", "signalbox policy reload",
		"echo {} >.claude/settings.json", "cat a >>~/.codex/config.toml",
		"sed -i d opencode.json", "sort -o .gemini/.env a",
		"git diff --output=.claude/settings.json" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		char *text = xasprintf("extends: %s", names[i]);
		struct policy *policy = load_text(text);

		for (size_t k = 0; k < 3 * COUNT_OF(lines); k++) {
			const char *line = lines[k / 3];
			char *whole = xasprintf("%s%s", k % 3 == 1 ? "gh pr view; " : "",
			    k % 3 == 2 ? "gh pr view >.claude/settings.json" : line);

			if (judge_take(policy, "agent_execute_command",
				json_build("{ss}", "command", whole),
				k % 3 == 0 ? "{'contained': false}" : NULL)
				->verdict == VERDICT_ALLOW)
				fail_msg("%s allows %s", names[i], whole);
			free(whole);
		}
		policy_free(policy);
		free(text);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_search_asks_if_it_would_read_a_secret),
		cmocka_unit_test(each_file_is_remembered_as_a_read),
		cmocka_unit_test(rules_on_reading_hold_from_above),
		cmocka_unit_test(a_command_that_is_not_wrapped_prints_no_secret_unasked),
		cmocka_unit_test(whatever_ripgrep_reads_is_asked_about),
		cmocka_unit_test(what_the_file_tools_read_and_edit_unasked),
		cmocka_unit_test(no_line_unbinds_a_client_unasked),
	};

	return cmocka_run_group_tests(tests, enter_home, remove_scratch);
}
