/* The two passes, and what the shipped policies make of them. */
#include "lib/text.h"
#include "protocol/facts.h"
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"

#define UNAVAILABLE "{'contained': false}"
#define CONTAINED true
#define SANDBOXED false
#define ASK_FOR_THE_REST "- {match: {tool: '.*'}, action: confirm}\n"

#define EXPECT_LEVEL(policy, facts, verdict, level, ...)                                    \
	do {                                                                                \
		const char *const lines[] = { __VA_ARGS__ };                                \
		for (size_t n = 0; n < COUNT_OF(lines); n++)                                \
			expect_level(                                                       \
			    judge_line(policy, lines[n], facts), verdict, level, lines[n]); \
	} while (0)

static struct policy *builtin;

static void
expect_level(const struct judgement *judgement, enum verdict verdict, bool level, const char *what)
{
	expect_verdict(judgement, verdict, what);
	if (judgement->contained != level)
		fail_msg(
		    "%s: %s (%s)", what, level ? "not contained" : "contained", judgement->reason);
}

static const struct judgement *
judge_call(const struct policy *policy, const char *tool, const char *arguments, const char *facts)
{
	return judge_take(policy, tool, json_of(arguments), facts);
}

/* Whether "always" could let the whole line run. */
static bool
can_be_granted(const struct judgement *judgement)
{
	for (size_t i = 0; i < judgement->part_count; i++) {
		const struct judged_part *part = &judgement->parts[i];

		if (part->verdict == VERDICT_CONFIRM && part->grant_key == NULL &&
		    part->words == NULL)
			return false;
	}
	return true;
}

static void
ordinary_work_runs_contained(void **state UNUSED)
{
	EXPECT_LEVEL(builtin, NULL, VERDICT_ALLOW, CONTAINED, "", "cd src", "ls",
	    "npm ci && npm test", "./configure && make -j$(nproc) > log 2>&1", "> empty",
	    "set -e; export A=$B; A=1 make", "git commit -m \"$(cat <<'E'\ngit push\nE\n)\"",
	    "git checkout -b fix.js origin/main", "git checkout release/1.2",
	    "git restore --staged a", "git clean -nd", "git stash",
	    "git clone https://example.com/a.git", "git log $X", "rm a.c *.o",
	    "rm -rf node_modules web/dist /tmp/x", "OUT=dist; rm -r \"$OUT\"",
	    "find . -name '*.pyc' -delete", "find \"$d\" -name '*.c' | xargs wc -l",
	    "find . -exec grep x {} +", "zsh -lc 'git status'", "source .venv/bin/activate",
	    "bash -n a.sh", "bash <<E\nmake\nE", "bash a.sh <<E\ngit push\nE",
	    "curl example.com | sh", "f() { make; }; f", "echo $((n + 1)) ${!x}", "[ $x = 1 ]",
	    "\"$ROOT/bin/tool\" x", "cat \"$f\" /etc/os-release", "cat .env.local.example",
	    "npx jest docker", "docker --version", "echo git push", "trap 'kill $pid' EXIT",
	    "npx rimraf dist", "dart pub get");
}

static void
what_needs_keys_asks_and_gets_them(void **state UNUSED)
{
	EXPECT_LEVEL(builtin, NULL, VERDICT_CONFIRM, SANDBOXED, "git push",
	    "/usr/bin/git -C a push", "git -c a=b push $X", "x=push; git $x", "git pull origin",
	    "git clone -q git@example.com:a/b", "gh pr merge", "npm --workspace a publish",
	    "cargo +nightly publish", "mvn -q clean deploy", "ssh box",
	    "rsync -a . box:", "docker ps", "cat ~/.aws/credentials", "echo $GITHUB_TOKEN",
	    "uv run --with twine twine upload dist/a", "python3 -m twine upload a",
	    "$HOME/bin/gh pr create", "npx -y npm@10 publish", "npm pub", "pnpm changeset publish",
	    "git-lfs push origin", "git rebase -x 'git push' main");
	expect_contains(judge_line(builtin, "x=push; git $x", NULL)->reason, "it publishes");
	EXPECT_LEVEL(builtin, "{'closed': {'/home/me/notes': true}}", VERDICT_CONFIRM, SANDBOXED,
	    "cat ~/notes", "cd .. && wc notes");
	expect_contains(
	    judge_line(builtin, "cp a ~/notes", "{'closed': {'/home/me/notes': true}}")->reason,
	    "a write takes `sandbox: false`");
	EXPECT_LEVEL(
	    builtin, "{'closed': {'/home/me': true}}", VERDICT_CONFIRM, CONTAINED, "cd ..");
	EXPECT_LEVEL(
	    builtin, "{'closed': {'/home/me': true}}", VERDICT_CONFIRM, SANDBOXED, "cd .. && make");
	EXPECT_LEVEL(builtin, "{'closed': {'/home/me': true}}", VERDICT_ALLOW, CONTAINED,
	    "cd build; cmake ..; make", "cd api; make; cd ..; ls");
	EXPECT_LEVEL(builtin, "{'closed': {'/home/me': true}}", VERDICT_CONFIRM, SANDBOXED,
	    "cd build; ls ../..", "cd build; ls /home/me", "cd build; cd ..; ls ..");
	EXPECT_LEVEL(builtin, "{'closed': {'/home/me/tree/a': false}}", VERDICT_ALLOW, CONTAINED,
	    "cat ../tree/a");

	const struct judgement *judgement = judge_line(builtin, "git add . && git push", NULL);
	expect_contains(judgement->reason, "it publishes");
	expect_contains(judgement->parts[0].reason, "another part of the line needs");
}

static void
what_discards_work_asks_and_stays_contained(void **state UNUSED)
{
	EXPECT_LEVEL(builtin, NULL, VERDICT_CONFIRM, CONTAINED, "git reset --hard && npm test",
	    "git reset HEAD~ --hard", "git clean -fdx", "git checkout -- .", "git checkout main a",
	    "git checkout src/a.ts", "git restore a", "git restore -S -W a", "git switch -f a",
	    "git stash drop", "git worktree remove a --force", "rm -rf data", "rm dist src -r",
	    "rm -r src/build", "rm -r dist/../src", "rm *", "rm dev.sqlite", "find . -delete",
	    "find . -exec rm -r {} +", "ls | xargs rm", "git $X", "rm -r $X", "$X",
	    "bash -c \"$X\"", "env -S 'git clean -f'", "cat .env", "git show HEAD:.npmrc",
	    "cat id_rsa", "F=.env; cat $F", "echo a\u200bb", "git switch -fc a", "git rm -qf a",
	    "git checkout -fb a", "git clean -f -e -n", "/usr/lib/git-core/git-reset --hard",
	    "find . ! -name '*.o' -delete", "npx rimraf data", "npx shx rm -r data",
	    "unlink dev.sqlite");
	EXPECT_LEVEL(builtin,
	    "{'globs': {'" ROOT "/./Makefile': [['" ROOT "/./Makefile', '" ROOT "/Makefile']]}}",
	    VERDICT_CONFIRM, CONTAINED, "git checkout Makefile");
}

/* Each @ is the command, in which there is nothing to quote. */
static const char *const wrappers[] = { "@", "env A=1 @", "timeout 5 @", "nohup @", "xargs @",
	"find . -exec @ ;", "npx -y @", "uv run --with x @", "bundle exec @", "strace -o log @",
	"taskset 1 @", "direnv exec . @", "fd -x @" };
static const char *const line_wrappers[] = { "@", "bash -c '@'", "zsh -lc '@'",
	"bash -O extglob -ic '@'", "eval '@'", "trap '@' EXIT", "bash <<'E'\n@\nE", "sh -s <<<'@'",
	"cat <<'E' | bash\n@\nE", "echo '@' | sh", "printf '%s\\n' '@' | bash", "f() { @; }",
	"echo $(@)", "git submodule foreach '@'", "script -qc '@' /dev/null",
	"for a in $b; do @; done" };

static char *
wrap(const char *wrapper, char *inner_take)
{
	struct buf line = { 0 };

	for (const char *at = wrapper; *at != '\0'; at++) {
		if (*at == '@')
			buf_puts(&line, inner_take);
		else
			buf_printf(&line, *at == ';' && at[1] == '\0' ? "\\%c" : "%c", *at);
	}
	free(inner_take);
	return buf_take(&line);
}

static void
no_wrapper_hides_a_command(void **state UNUSED)
{
	static const struct {
		const char *command;
		enum verdict verdict;
		bool level;
	} cases[] = {
		{ "make test", VERDICT_ALLOW, CONTAINED },
		{ "git reset --hard", VERDICT_CONFIRM, CONTAINED },
		{ "git push", VERDICT_CONFIRM, SANDBOXED },
		{ "sudo id", VERDICT_DENY, SANDBOXED },
	};

	for (int i = 0; i < 1500; i++) {
		size_t which = roll(COUNT_OF(cases));
		char *line = wrap(line_wrappers[roll(COUNT_OF(line_wrappers))],
		    wrap(wrappers[roll(COUNT_OF(wrappers))], xstrdup(cases[which].command)));

		expect_level(judge_line(builtin, line, NULL), cases[which].verdict,
		    cases[which].level, line);
		free(line);
	}
}

static void
no_part_borrows_from_its_neighbour(void **state UNUSED)
{
	struct policy *policy =
	    load_text("rules:\n"
		      "- {match: {command: '^gh pr view'}, action: allow}\n"
		      "- {match: {command: '^cat notes', contained: true}, action: confirm}\n"
		      "- {match: {command: '.*', contained: true}, action: allow}\n"
		      "- {match: {command: '^curl'}, action: deny}\n"
		      "- {match: {read_only: true}, action: allow}\n" ASK_FOR_THE_REST);
	const char *const borrowers[] = { "gh pr view | ./x.sh", "gh pr view && npm test",
		"PATH=.; gh pr view", "gh pr view; cat notes", "gh pr view; f() { ls; }" };

	EXPECT_LEVEL(policy, NULL, VERDICT_ALLOW, SANDBOXED, "gh pr view", "/usr/bin/gh pr view",
	    "cd a && gh pr view | head");
	EXPECT_LEVEL(policy, NULL, VERDICT_ALLOW, CONTAINED, "curl a");
	EXPECT_LEVEL(policy, NULL, VERDICT_CONFIRM, SANDBOXED, "gh pr view > a", "A=1 gh pr view");
	EXPECT_LINES(policy, VERDICT_DENY, "gh pr view | curl a");
	for (size_t i = 0; i < COUNT_OF(borrowers); i++) {
		const struct judgement *judgement = judge_line(policy, borrowers[i], NULL);

		expect_level(judgement, VERDICT_CONFIRM, SANDBOXED, borrowers[i]);
		assert_false(can_be_granted(judgement));
	}
	assert_true(can_be_granted(judge_line(policy, "cat notes", NULL)));
	assert_true(can_be_granted(judge_line(builtin, "cd a && git push 2>&1 | tail", NULL)));
	policy_free(policy);
}

static void
without_containment_only_readers_run(void **state UNUSED)
{
	EXPECT_LEVEL(builtin, UNAVAILABLE, VERDICT_ALLOW, SANDBOXED, "git status | head", "cd a");
	EXPECT_LEVEL(builtin, UNAVAILABLE, VERDICT_CONFIRM, SANDBOXED, "npm test",
	    "cargo --version", "ls > a", "cat /etc/passwd", "cat .env", "A=1", "git reset --hard");
	EXPECT_LEVEL(builtin, "{'sandbox': false}", VERDICT_CONFIRM, SANDBOXED, "ls");
	assert_true(can_be_granted(judge_line(builtin, "npm test", UNAVAILABLE)));
	assert_true(
	    json_is_true(json_object_get(judge_line(builtin, "ls", NULL)->facts, FACT_CONTAINED)));
}

static void
lifting_containment_always_asks(void **state UNUSED)
{
	struct policy *plain = load_text("rules:\n- {match: {tool: '.*'}, action: allow}\n");
	struct policy *only = load_text("rules:\n- {match: {contained: true}, action: allow}\n");
	const char *const call = "{'command': 'ls', 'contained': false}";
	const struct judgement *judgement =
	    judge_call(builtin, "agent_execute_command", call, NULL);

	expect_level(judgement, VERDICT_CONFIRM, SANDBOXED, "ls");
	assert_false(can_be_granted(judgement));
	expect_level(judge_call(builtin, "terminal_exec", call, UNAVAILABLE), VERDICT_CONFIRM,
	    SANDBOXED, "unavailable");
	expect_level(
	    judge_call(only, "terminal_exec", call, NULL), VERDICT_CONFIRM, SANDBOXED, "only");
	expect_level(
	    judge_call(plain, "terminal_exec", call, NULL), VERDICT_ALLOW, SANDBOXED, "plain");
	expect_verdict(judge_call(builtin, "terminal_exec",
			   "{'command': 'sudo id', 'contained': false}", NULL),
	    VERDICT_DENY, "sudo");
	policy_free(plain);
	policy_free(only);
}

static void
a_bare_rule_is_for_what_can_be_contained(void **state UNUSED)
{
	struct policy *policy =
	    load_text("rules:\n- {match: {contained: true}, action: allow}\n" ASK_FOR_THE_REST);
	const char *const others[][2] = { { "agent_write_file", "{'path': 'a'}" },
		{ "network_connect", "{'host': 'a:1'}" }, { "server_start", "{'command': 'ls'}" },
		{ "theirs", "{'command': 'ls'}" }, { "agent_run_skill", "{'name': 'page'}" },
		{ "terminal_create", "{'sandbox': false}" } };
	struct error err;

	EXPECT_LEVEL(policy, NULL, VERDICT_ALLOW, CONTAINED, "$X > a");
	EXPECT_LEVEL(policy, UNAVAILABLE, VERDICT_CONFIRM, SANDBOXED, "ls");
	for (size_t i = 0; i < COUNT_OF(others); i++)
		expect_level(judge_call(policy, others[i][0], others[i][1], NULL), VERDICT_CONFIRM,
		    SANDBOXED, others[i][0]);
	expect_level(judge_call(policy, "terminal_create", "{}", NULL), VERDICT_ALLOW, CONTAINED,
	    "terminal");
	expect_level(judge_call(builtin, "terminal_create", "{}", UNAVAILABLE), VERDICT_ALLOW,
	    SANDBOXED, "terminal");
	expect_verdict(judge_call(policy, "terminal_input", "{'text': 'a'}", UNAVAILABLE),
	    VERDICT_CONFIRM, "input");
	expect_level(
	    judge_call(builtin, "agent_run_skill", "{'name': 'a'}", "{'command': 'bash a.sh'}"),
	    VERDICT_ALLOW, CONTAINED, "skill");
	policy_free(policy);

	const char *const wrong = "rules:\n- {match: {contained: false}, action: allow}\n";
	assert_null(policy_parse("p.yaml", wrong, strlen(wrong), &err));
	expect_contains(err.message, "p.yaml:2: contained can only be true");
}

static void
the_other_policies_contain_too(void **state UNUSED)
{
	struct policy *cautious = load_file("conf/policy-cautious.yaml");
	struct policy *trusting = load_file("conf/policy-trusting.yaml");
	struct policy *strict = load_file("conf/policy-strict.yaml");

	EXPECT_LEVEL(
	    cautious, NULL, VERDICT_ALLOW, CONTAINED, "cd a", "git -C a log", "cargo --version");
	EXPECT_LEVEL(cautious, NULL, VERDICT_CONFIRM, CONTAINED, "npm test", "ls > a", "A=1",
	    "cat $f", "cat /etc/passwd", "f() { ls; }");
	EXPECT_LEVEL(cautious, NULL, VERDICT_CONFIRM, SANDBOXED, "git push", "git remote add a b:c",
	    "git commit -am a -S", "git tag -sm a v1");
	EXPECT_LEVEL(cautious, UNAVAILABLE, VERDICT_CONFIRM, SANDBOXED, "cargo --version");
	EXPECT_LEVEL(trusting, NULL, VERDICT_ALLOW, CONTAINED, "make | tail");
	EXPECT_LEVEL(trusting, NULL, VERDICT_CONFIRM, CONTAINED, "make > log");
	EXPECT_LEVEL(strict, NULL, VERDICT_ALLOW, CONTAINED, "cat a");
	EXPECT_LEVEL(strict, UNAVAILABLE, VERDICT_ALLOW, SANDBOXED, "cat a");
	EXPECT_LEVEL(strict, NULL, VERDICT_CONFIRM, CONTAINED, "git rebase main");
	EXPECT_LEVEL(strict, NULL, VERDICT_CONFIRM, SANDBOXED, "git push -f");
	policy_free(cautious);
	policy_free(trusting);
	policy_free(strict);
}

static void
nothing_planted_is_promoted(void **state UNUSED)
{
	struct policy *policy = load_text(
	    "rules:\n"
	    "- {match: {command: '^git (push|commit|log)'}, action: allow}\n"
	    "- {match: {command: '^make', contained: true}, action: allow}\n" ASK_FOR_THE_REST);
	const char *const push_hook = "{'hooks': {'" ROOT "': ['pre-push']}}";
	const char *const commit_hook = "{'hooks': {'" ROOT "': ['pre-commit']}}";

	assert_true(can_be_granted(judge_line(builtin, "git push", commit_hook)));
	assert_false(
	    can_be_granted(judge_line(builtin, "git push", "{'hooks': {'" ROOT "': null}}")));
	assert_false(can_be_granted(
	    judge_line(builtin, "git push /tmp/r", "{'hooks': {'/tmp/r': ['update']}}")));
	assert_false(can_be_granted(judge_line(builtin, "git push", push_hook)));
	expect_contains(judge_line(builtin, "git push", push_hook)->reason,
	    "; and git would run the hook pre-push");
	EXPECT_LEVEL(policy, commit_hook, VERDICT_ALLOW, SANDBOXED, "git push", "git log");
	EXPECT_LEVEL(policy, commit_hook, VERDICT_CONFIRM, SANDBOXED, "git commit");
	EXPECT_LEVEL(policy, NULL, VERDICT_CONFIRM, SANDBOXED, "git push --receive=./x.sh");
	EXPECT_LEVEL(builtin, commit_hook, VERDICT_ALLOW, CONTAINED, "git commit");

	const char *const steered[] = { "npm publish", "env cargo publish", "./gradlew publish",
		"docker compose up", "jest '$A_KEY'", "jest ~/.aws/config" };
	const char *const unsteered[] = { "docker ps", "sh -c 'git push'", "cat ~/.aws/config",
		"gh pr comment -b 'costs $5'", "echo '$A_KEY'" };
	for (size_t i = 0; i < COUNT_OF(steered); i++)
		if (can_be_granted(judge_line(builtin, steered[i], NULL)) ||
		    !can_be_granted(judge_line(builtin, steered[i], UNAVAILABLE)))
			fail_msg("%s", steered[i]);
	for (size_t i = 0; i < COUNT_OF(unsteered); i++)
		if (!can_be_granted(judge_line(builtin, unsteered[i], NULL)))
			fail_msg("%s", unsteered[i]);
	assert_false(can_be_granted(judge_line(policy, "./deploy.sh", NULL)));

	const struct judged_part *part = judge_line(policy, "/opt/deploy.sh", NULL)->parts;
	assert_null(part->words);
	expect_contains(part->covers, "whatever commands write into that program");
	assert_string_equal(
	    judge_line(policy, "./deploy.sh", UNAVAILABLE)->parts->grant_key, "./deploy.sh # in .");
	policy_free(policy);
}

static const struct judged_part *
connect_to(const char *host)
{
	const struct judgement *judgement =
	    judge_take(builtin, "network_connect", json_build("{ss}", "host", host), NULL);

	expect_verdict(judgement, VERDICT_CONFIRM, host);
	return judgement->parts;
}

static void
a_registry_is_remembered_as_a_whole(void **state UNUSED)
{
	const char *const others[] = { "pypi.org:8443", "pypi.org.example.com:443",
		"upload.pypi.org:443", "org:443", "pypi.org pypi.python.org:443", "pypi.org",
		"unix:pypi.org:443" };
	char *key = xstrdup(connect_to("pypi.org:443")->grant_key);

	assert_true(connect_to("pypi.org:80")->everywhere);
	assert_string_equal(connect_to("files.pythonhosted.org:443")->grant_key, key);
	assert_string_not_equal(connect_to("registry.npmjs.org:443")->grant_key, key);
	for (size_t i = 0; i < COUNT_OF(others); i++) {
		assert_false(connect_to(others[i])->everywhere);
		expect_contains(connect_to(others[i])->grant_key, others[i]);
	}
	free(key);
}

static void
file_tools_ask_before_guarded_files_and_credentials(void **state UNUSED)
{
	const char *const guarded[] = { ".git/config", "a/.IDEA/x", ".envrc", "a.code-workspace",
		".github/hooks/a.json", ".signalbox/policy.yaml", ".nvim.lua" };
	const char *const secret[] = { ".env", "a/.pgpass", "tls/server.key", "~/.ssh/config" };

	for (size_t i = 0; i < COUNT_OF(guarded); i++)
		expect_verdict(judge_take(builtin, "agent_write_file",
				   json_build("{ss}", "path", guarded[i]), NULL),
		    VERDICT_CONFIRM, guarded[i]);
	for (size_t i = 0; i < COUNT_OF(secret); i++)
		expect_verdict(judge_take(builtin, "agent_read_file",
				   json_build("{ss}", "path", secret[i]), NULL),
		    VERDICT_CONFIRM, secret[i]);
	expect_verdict(
	    judge_call(builtin, "agent_write_file", "{'path': '.github/workflows/ci.yml'}", NULL),
	    VERDICT_ALLOW, "workflow");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ordinary_work_runs_contained),
		cmocka_unit_test(what_needs_keys_asks_and_gets_them),
		cmocka_unit_test(what_discards_work_asks_and_stays_contained),
		cmocka_unit_test(no_wrapper_hides_a_command),
		cmocka_unit_test(no_part_borrows_from_its_neighbour),
		cmocka_unit_test(without_containment_only_readers_run),
		cmocka_unit_test(lifting_containment_always_asks),
		cmocka_unit_test(a_bare_rule_is_for_what_can_be_contained),
		cmocka_unit_test(the_other_policies_contain_too),
		cmocka_unit_test(nothing_planted_is_promoted),
		cmocka_unit_test(a_registry_is_remembered_as_a_whole),
		cmocka_unit_test(file_tools_ask_before_guarded_files_and_credentials),
	};

	builtin = load_text(policy_builtin_text);
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	policy_free(builtin);
	return failed;
}
