/* What the shipped policies take for a secret or for work, and the reasons that they give. */
#include "lib/text.h"
#include "protocol/secrets/credentials.h"
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"

#define UNAVAILABLE "{'contained': false}"

static struct policy *builtin, *cautious, *trusting;

static const struct judgement *
judge_call(const struct policy *policy, const char *tool, const char *arguments, const char *facts)
{
	return judge_take(policy, tool, json_of(arguments), facts);
}

/* With no agent to look at files, in a workspace at `root`. */
static enum verdict
verdict_at(const struct policy *policy, const char *root, const char *tool, const char *name,
    const char *value)
{
	json_t *arguments = json_build("{ss}", name, value);
	struct policy_question question = question_of(tool, arguments);
	struct judgement judgement;

	question.root = root;
	question.facts_checked = false;
	policy_judge(policy, &question, &judgement);

	enum verdict verdict = judgement.verdict;
	judgement_clear(&judgement);
	json_decref(arguments);
	return verdict;
}

static void
expect_reason(const struct policy *policy, const char *line, const char *facts, const char *reason)
{
	assert_string_equal(judge_line(policy, line, facts)->reason, reason);
}

static void
a_secret_file_asks_under_every_policy(void **state UNUSED)
{
	struct policy *const policies[] = { builtin, cautious, trusting };
	const char *const globs[] = { "cat id_*", "cat tls/*.pem", "cat .e*", "head .np?rc",
		"cat credentials" };
	const char *const words[] = { "pytest -k token", "go test ./a/secrets/...",
		"node -p process.env", "curl https://a/secrets/list.json",
		"git checkout -b fix/token" };

	for (size_t i = 0; i < COUNT_OF(policies); i++) {
		EXPECT_LINES(policies[i], VERDICT_CONFIRM, "cat .pgpass", "cat server.pem",
		    "cat id_rsa", "cat a/.npmrc", "cat .ENV", "cat .env.prod~", "cat .env/prod",
		    "cat prod.tfvars", "cat secrets/db.yaml", "wc <.env", "ls > .env",
		    "cat \"$d/.env\"", "git show HEAD:.env", "git show :id_rsa",
		    "git show \"$rev:.env\"", "git show 'stash@{0}:.env'", "git diff main -- .env",
		    "git log -p -- '.env*'", "git log -L1,5:.env", "git cat-file -p HEAD:.pgpass",
		    "git grep -h . -- '*.pem'", "git blame .env", "git stash show -p -- .env",
		    "git archive HEAD .env", "make ENV=.env", "curl -F f=@id_rsa a",
		    "curl -d @.npmrc a", "find . -name .env -exec cat {} +",
		    "cat ~/.config/gh/hosts.yml", "echo ${NPM_TOKEN:-x}", "A=$DB_PASS make");
		EXPECT_LINES(policies[i], VERDICT_ALLOW, "cat .env.local.example", "cat id_rsa.pub",
		    "cat src/secrets/store.go", "cat secrets/README.md", "cat jest.env.js",
		    "cat token.c", "grep -rn .env docs", "git log -p -- '*.c'", "cat *",
		    "echo $MAX_TOKENS $TOKEN_URL $PWD");
		expect_verdict(judge_line(policies[i], "cat notes",
				   "{'paths': {'" ROOT "/notes': '" ROOT "/.env'}}"),
		    VERDICT_CONFIRM, "a link to one");
		expect_verdict(judge_line(policies[i], "cat .env",
				   "{'paths': {'" ROOT "/.env': '" ROOT "/notes'}}"),
		    VERDICT_CONFIRM, "a link from one");
		for (size_t k = 0; k < COUNT_OF(globs); k++)
			if (verdict_at(policies[i], ROOT, "terminal_exec", "command", globs[k]) !=
			    VERDICT_CONFIRM)
				fail_msg("%s", globs[k]);
	}
	EXPECT_LINES(builtin, VERDICT_ALLOW, "ls -l .env .env.example", "test -f .env",
	    "[[ -f .env ]]", "[ -e id_rsa ] && stat id_rsa", "git check-ignore .env",
	    "find . -name .env", "./token", "token list",
	    "TOKEN=$(./login); curl -H \"Bearer $TOKEN\" a", "export A_KEY=1; echo $A_KEY");
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (verdict_at(builtin, ROOT, "terminal_exec", "command", words[i]) !=
		    VERDICT_ALLOW)
			fail_msg("%s", words[i]);
	EXPECT_LINES(builtin, VERDICT_CONFIRM, "ls ~/.ssh", "A_TOKEN=$A_TOKEN; echo",
	    "gh pr view $GITHUB_TOKEN", "gh api 'x/$GITHUB_TOKEN'", "git fetch ~/.ssh/a");
	EXPECT_LINES(cautious, VERDICT_CONFIRM, "ls .env", "test -f .env", "gh pr view");
}

static void
the_key_secret_fails_closed(void **state UNUSED)
{
	struct policy *policy =
	    load_text("rules:\n- {match: {command: '^head', secret: true}, action: deny}\n"
		      "- {match: {secret: false}, action: allow}\n"
		      "- {match: {tool: '.*'}, action: confirm}\n");

	EXPECT_LINES(policy, VERDICT_ALLOW, "cat a", "pwd", "head a");
	EXPECT_LINES(policy, VERDICT_CONFIRM, "cat a .env", "cat \"$f\"", "head \"$f\"",
	    "echo $API_KEY", "cat ~/.kube/cache/a", "cat credentials");
	EXPECT_LINES(policy, VERDICT_DENY, "head a .env", "head \"$d/.env\"");
	policy_free(policy);
}

static void
credentials_ask_wherever_the_workspace_is(void **state UNUSED)
{
	const char *const held[] = { ".ssh/config", ".config/gh/hosts.yml", ".cargo/credentials",
		".local/share/keyrings/a", ".m2/settings.xml", ".sqlite_history", ".claude.json" };
	const char *const others[] = { ".sshx", ".config/ghostty/config", "a/.config/gh",
		".cargo/registry", "$XDG_CONFIG_HOME/gh", "$NETRC", ".claude/skills/a", "" };

	for (size_t i = 0; i < COUNT_OF(held); i++)
		if (verdict_at(builtin, "/home/me", "agent_read_file", "path", held[i]) !=
		    VERDICT_CONFIRM)
			fail_msg("%s", held[i]);
	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (credentials_in_home(others[i]))
			fail_msg("%s", others[i]);

	char *places = xasprintf("%s %s", credentials_private, credentials_probed);
	for (char *place, *rest = places; (place = strsep(&rest, " ")) != NULL;)
		if (place[0] != '$' && !credentials_in_home(place))
			fail_msg("%s", place);
	free(places);
	assert_int_equal(
	    verdict_at(builtin, "/home/me/snap/a", "terminal_exec", "command", "make a"),
	    VERDICT_ALLOW);
	assert_false(judge_line(builtin, "cat ~/.netrc", NULL)->contained);
}

static void
temporary_files_and_build_output_are_no_work(void **state UNUSED)
{
	EXPECT_LINES(builtin, VERDICT_ALLOW, "tmp=$(mktemp -d); make O=$tmp; rm -rf \"$tmp\"",
	    "set -e\nTMP=\"$(mktemp -d /tmp/a.XXXX)\"\ntrap 'rm -rf \"$TMP\"' EXIT\nrm -r $TMP/a",
	    "t=`mktemp -dt a.XXX` && export A=1 && set -x && rm -rf $t",
	    "f() { local t=$(mktemp -d \"${TMPDIR:-/tmp}/a.XXXX\"); rm -rf \"$t\"; }",
	    "t=$(mktemp -d a.XXXX); rm -rf $t", "cd \"$(mktemp -d)\" && rm -rf a",
	    "export OUT=dist; rm -rf $OUT", "git clone --depth 1 https://a/b \"$dir\"",
	    "git checkout -b \"$name\"", "git switch -c \"$name\"",
	    "find . -name __pycache__ -exec rm -rf {} +",
	    "find a b -type d \\( -name node_modules -o -name .venv \\) -prune -exec rm -r {} \\;",
	    "find . -path ./a -prune -o -name '*.pyc' ! -name x -exec rm {} +",
	    "find build -name '*.c' -delete", "find . -type d -empty -delete",
	    "ls | xargs -I{} sh -c 'echo \"= {} =\"; wc {}'", "ls | xargs -I % zsh -lc 'cat %'",
	    "find . -exec bash -c 'wc {}' \\;", "git branch -d a", "git stash push", "make deploy",
	    "npm run push", "mkdir push", "hg push --help", "hg $X",
	    "git branch --merged | xargs git branch -d", "git stash push -m \"$m\"",
	    "git worktree add \"$d\"");
	EXPECT_LINES(builtin, VERDICT_CONFIRM, "t=$(mktemp -d); t=src; rm -rf $t",
	    "t=$(mktemp -d); export t=src; rm -rf $t", "t=$(mktemp -d); read t; rm -rf $t",
	    "t=$(mktemp -d); declare -n t=u; rm -rf $t", "t=$(mktemp -d); . a.sh; rm -rf $t",
	    "t=$(mktemp -d); trap t=src DEBUG; rm -rf $t", "true && t=$(mktemp -d); rm -rf $t",
	    "t=$(mktemp -d; echo src); rm -rf $t", "t=$(mktemp -d || echo src); rm -rf $t",
	    "t=$(mktemp -d >/dev/null); cd $t && rm -rf a", "t=$(mktemp2); rm -rf $t",
	    "t=$(mktemp -d /gone/a.XXXX); cd $t && rm -rf a", "t=$(mktemp -d); rm -rf $t data",
	    "t=$(mktemp -d); cd $t; rm -rf data", "t=$(mktemp -d a.XXX); rm -rf $t/../data",
	    "find . -name '*.c' -exec rm {} +", "find . -name build -exec rm -rf {} +",
	    "find . -name '*.o' -o -name '*.c' -delete", "find . -name '*.o' -o -type f -delete",
	    "find . -delete -name '*.o'", "find . -name '*.o' -delete -o -delete",
	    "find . \\( -name '*.o' -o -type f \\) -delete", "find . -not -name '*.o' -delete",
	    "find . -name '*.o' -exec rm -r src {} +", "find . -name '*.o' -exec rm -r {}/.. \\;",
	    "find . -name \"$x\" -delete", "find . ! -empty -delete",
	    "ls | xargs -I{} sh -c 'rm -r {}'", "ls | xargs -I{} sh -c {}",
	    "ls | xargs -I{} sh -c 'git {}'", "ls | xargs -I{} sh -c 'cd {} && git push'",
	    "find . -exec sh -c 'git checkout -- {}' \\;", "git clone \"$url\"",
	    "git checkout \"$a\"", "rm -r data/", "rm dev.sqlite", "truncate -s0 dev.sqlite",
	    "git worktree remove a $X", "git stash $X", "git branch -D a",
	    "git branch a --force -d", "git update-ref -d refs/heads/a", "hg push", "jj git push");
	EXPECT_LINES(builtin, VERDICT_DENY, "t=$(mktemp -d); rm -rf $t/../..",
	    "ls | xargs -I{} sh -c 'sudo cat {}'", "export D=/; rm -rf $D");
	EXPECT_LINES(cautious, VERDICT_CONFIRM, "t=$(mktemp -d); cat $t/a",
	    "find . -name '*.o' -delete", "ls | xargs -I{} sh -c 'echo {}'");
}

static void
a_folder_that_git_tracks_is_no_build_output(void **state UNUSED)
{
	const char *const tracked = "{'tracked': {'" ROOT "/vendor': true, '" ROOT "/out': null}}";

	expect_contains(judge_line(builtin, "rm -rf dist vendor", tracked)->reason,
	    "it deletes vendor, where git tracks files");
	expect_verdict(judge_line(builtin, "rm -r out", tracked), VERDICT_CONFIRM, "not known");
	expect_verdict(judge_line(builtin, "rm -r dist", tracked), VERDICT_ALLOW, "not tracked");
	EXPECT_LINES(builtin, VERDICT_ALLOW, "rm -rf build-asan .hypothesis a.so CMakeCache.txt",
	    "rm -rf node_modules package-lock.json", "rsync -a --delete src/ dist/",
	    "rsync -a --delete src/ /tmp/a", "rsync -an --delete a/ src/", "git rm -rf --cached .");
	EXPECT_LINES(builtin, VERDICT_CONFIRM, "rm data/*", "rsync -a --delete dist/ src/",
	    "rsync -a dist/ . --delete-after", "rsync -a --delete a/ dist/../src",
	    "git worktree remove -ff a", "git rm -rf src -- --cached a");
}

static void
one_unknown_file_may_go_unless_a_rule_of_ones_own_objects(void **state UNUSED)
{
	struct policy *plain = load_text("extends: default\n");
	struct policy *careful = load_text(
	    "extends: default\nrules:\n- {match: {command: '^rm ', path: prod}, action: deny}\n");

	EXPECT_LINES(plain, VERDICT_ALLOW, "while read f; do rm -- \"$f\"; done <list",
	    "rm -f \"src/$name.py\"");
	EXPECT_LINES(plain, VERDICT_CONFIRM, "rm $f", "rm \"$a\" \"$b\"", "rm -r \"$f\"",
	    "rm \"$f\" src", "rm \"$@\"", "rm \"$name.sqlite\"", "ls | xargs -I{} rm {}",
	    "find . -exec sh -c 'rm \"$1\"' _ {} \\;", "ls | xargs -I{} sh -c 'rm \"{}\"'");
	EXPECT_LINES(careful, VERDICT_CONFIRM, "rm \"$f\"");
	policy_free(plain);
	policy_free(careful);
}

static void
expect_level(const char *line, enum verdict verdict, bool contained)
{
	const struct judgement *judgement = judge_line(builtin, line, NULL);

	expect_verdict(judgement, verdict, line);
	if (judgement->contained != contained)
		fail_msg("%s: the wrong level", line);
}

static void
only_what_needs_keys_leaves_containment(void **state UNUSED)
{
	const char *const need[] = { "env -C a git push", "xargs -a list git push",
		"time -o log git push", "bundle exec rake release", "mvn -B clean deploy:deploy",
		"./gradlew :a:publishPlugins", "sbt publishSigned", "maturin publish",
		"twine --verbose upload a", "python setup.py sdist upload", "yarn semantic-release",
		"npx wrangler pages deploy", "cap production deploy", "git commit -m a -S",
		"git remote set-head origin -a", "git subtree pull -P a origin main",
		"docker run a --help", "gh pr create --title --help",
		"npm publish --dry-run=false" };
	const char *const others[] = { "env -C a make", "env --chdir=dist rm -r a",
		"xargs -a list wc -l", "/usr/bin/time -o log make", "gh pr view --help",
		"gh help pr", "git push -h", "npm publish --dry-run", "mvn test -pl deploy",
		"./gradlew test --tests publishes", "sbt publishLocal", "git commit -m \"$text\"",
		"git tag \"$name\"", "python \"$f\"", "cat src/tokens.json" };

	for (size_t i = 0; i < COUNT_OF(need); i++)
		expect_level(need[i], VERDICT_CONFIRM, false);
	for (size_t i = 0; i < COUNT_OF(others); i++)
		expect_level(others[i], VERDICT_ALLOW, true);
	EXPECT_LINES(builtin, VERDICT_CONFIRM, "env -C src rm -r build", "xargs -a .env echo",
	    "env -C \"$d\" rm -r dist", "env -C ~/.ssh cat config", "cat tokens.json");
	EXPECT_LINES(builtin, VERDICT_DENY, "env -C / rm -rf .", "xargs -a list sudo ls");
	EXPECT_LINES(cautious, VERDICT_CONFIRM, "env -C a ls", "time -o log ls", "git tag -s v1");
	expect_contains(judge_line(builtin, "gh -R o/r pr merge", NULL)->reason, "it publishes");
	expect_contains(
	    judge_line(builtin, "ls | xargs rm -r", NULL)->reason, "a path from its input");
}

/* A find that may delete src/a.c asks. Each test is true or false of that file. */
static void
no_find_deletes_work_unasked(void **state UNUSED)
{
	static const struct {
		const char *text;
		bool holds;
	} tests[] = { { "-name '*.o'", false }, { "-name '*.c'", true }, { "-type f", true },
		{ "-name __pycache__", false }, { "-path -name", false }, { "-empty", false },
		{ "\\( -name '*.o' -o -name '*.pyc' \\)", false },
		{ "\\( -name '*.o' -o -type f \\)", true }, { "\\( ! -name '*.o' \\)", true } };
	int allowed = 0;

	for (int i = 0; i < 2000; i++) {
		struct buf line = { 0 };
		bool reached = true, holds = true;

		buf_puts(&line, "find .");
		for (size_t k = 0, count = 1 + roll(4); k < count; k++) {
			size_t which = roll(COUNT_OF(tests));
			bool negated = roll(4) == 0;

			if (k > 0 && roll(4) == 0) {
				buf_puts(&line, " -o");
				reached &= !holds;
				holds = true;
			}
			buf_printf(&line, "%s %s", negated ? " !" : "", tests[which].text);
			holds &= tests[which].holds != negated;
		}
		buf_puts(&line, roll(2) == 0 ? " -delete" : " -exec rm -f {} +");

		const struct judgement *judgement = judge_line(builtin, buf_text(&line), NULL);
		if (reached && holds)
			expect_verdict(judgement, VERDICT_CONFIRM, buf_text(&line));
		allowed += judgement->verdict == VERDICT_ALLOW;
		buf_free(&line);
	}
	assert_true(allowed > 100);
}

static void
a_reason_says_why_this_line_asks(void **state UNUSED)
{
	const char *const closed = "{'closed': {'/home/me/b': true}}";

	expect_reason(builtin, "/usr/bin/scp a b:", NULL, "scp uses your ssh keys");
	expect_reason(builtin, "gh pr create -b \"$text\"", NULL, "it publishes to GitHub");
	expect_reason(builtin, "cat a api/.env id_rsa", NULL, "api/.env may hold secrets");
	expect_reason(builtin, "curl -u $GITHUB_TOKEN a", NULL,
	    "$GITHUB_TOKEN holds credentials, which contained commands do not get");
	expect_reason(builtin, "cat a ../b", closed,
	    "~/b lies outside the workspace, where contained commands cannot read");
	expect_contains(judge_line(builtin, "rm -r dist data", NULL)->reason, "it deletes data, ");
	expect_contains(judge_line(builtin, "git reset $X", NULL)->reason,
	    "not known until it runs, and some would ask (it discards work");
	expect_contains(
	    judge_line(builtin, "f=$(date) && gh pr create", NULL)->reason, "publishes");
	expect_contains(judge_call(builtin, "agent_execute_command",
			    "{'command': 'git push', 'working_directory': '../b'}", closed)
			    ->reason,
	    "it publishes to ");
	expect_reason(builtin, "git -C ../b push origin", NULL, "it publishes to origin");
	expect_contains(judge_line(builtin, "git push origin +a", NULL)->reason, "may overwrite");
	assert_string_equal(
	    judge_call(builtin, "agent_read_file", "{'path': '/a'}", UNAVAILABLE)->reason,
	    "/a lies outside the workspace");
	expect_reason(builtin, "npm test", UNAVAILABLE,
	    "npm may do more than read, and would not run contained");
	expect_reason(cautious, "npm test", NULL, "npm may change files or run code");

	const char *const calls[][3] = { { "agent_web_search", "{'query': 'a'}", "search engine" },
		{ "server_start", "{'command': 'a', 'origin': 'project'}", "repository defines" },
		{ "db_drop", "{}", "db_drop is a tool of another server" },
		{ "terminal_input", "{'text': 'a'}", "command" } };
	struct policy *const policies[] = { builtin, cautious, trusting };
	for (size_t i = 0; i < COUNT_OF(policies) * COUNT_OF(calls); i++) {
		const char *const *call = calls[i % COUNT_OF(calls)];
		const struct judgement *judgement =
		    judge_call(policies[i / COUNT_OF(calls)], call[0], call[1], UNAVAILABLE);

		expect_verdict(judgement, VERDICT_CONFIRM, call[0]);
		expect_contains(judgement->reason, call[2]);
	}
}

static void
placeholders_hold_only_text(void **state UNUSED)
{
	struct policy *policy = load_text("rules:\n- {match: {path: x}, action: confirm, reason: "
					  "'{program} {path} {destination} {} {PATH} {path'}\n");

	expect_reason(policy, "cat a x", NULL, "cat x a remote server {} {PATH} {path");
	expect_reason(policy, "'{path}' 'x{program}'", NULL,
	    "{path} x{program} a remote server {} {PATH} {path");
	assert_null(strchr(judge_line(policy, "cat 'x\ny'", NULL)->reason, '\n'));
	policy_free(policy);
}

static void
a_rule_that_always_asks_wins(void **state UNUSED)
{
	struct policy *policy =
	    load_text("rules:\n"
		      "- {match: {command: '^git push -q'}, action: confirm}\n"
		      "- {match: {command: '^git push --force'}, action: confirm, remember: false, "
		      "reason: forced}\n"
		      "- {match: {command: '^git push'}, action: confirm}\n"
		      "- {match: {path: prod}, action: confirm, remember: false}\n"
		      "- {match: {tool: '.*'}, action: allow}\n");
	const char *const always[] = { "git push origin -f", "git push $X", "git push -q -f",
		"cat \"$f\"" };

	for (size_t i = 0; i < COUNT_OF(always); i++)
		if (!judge_line(policy, always[i], NULL)->parts->always_asks)
			fail_msg("%s", always[i]);
	assert_false(judge_line(policy, "git push origin", NULL)->parts->always_asks);
	expect_reason(policy, "git push origin -f", NULL, "forced");
	policy_free(policy);
}

static void
a_narrow_allow_rule_overrides_the_question(void **state UNUSED)
{
	struct policy *policy =
	    load_text("extends: default\nrules:\n"
		      "- {match: {command: '^git push prod'}, action: deny}\n"
		      "- {match: {command: '^git push (-u )?origin \\w+$'}, action: allow}\n");

	EXPECT_LINES(policy, VERDICT_ALLOW, "git push origin main", "git push -u origin main");
	EXPECT_LINES(policy, VERDICT_CONFIRM, "git push origin main -f", "git push origin +main",
	    "git push fork main", "git push origin $b");
	EXPECT_LINES(policy, VERDICT_DENY, "git push -u prod main");
	policy_free(policy);
}

static void
a_rule_on_a_make_target_holds_wherever_that_stands(void **state UNUSED)
{
	struct policy *policy = load_text(
	    "extends: default\nrules:\n- {match: {command: '^make deploy'}, action: deny}\n");

	EXPECT_LINES(policy, VERDICT_DENY, "make -j4 deploy", "make test deploy",
	    "make -C a V=1 deploy", "/usr/bin/make -j deploy");
	EXPECT_LINES(policy, VERDICT_CONFIRM, "make test $X");
	EXPECT_LINES(policy, VERDICT_ALLOW, "make -C deploy test", "make test deploy=1",
	    "make test -j \"$n\"", "make test -j$(nproc) check");
	EXPECT_LINES(builtin, VERDICT_ALLOW, "make test $X", "make -j4 push");
	policy_free(policy);
}

static void
only_the_default_lets_a_contained_program_take_input(void **state UNUSED)
{
	const char *const text = "{'text': 'print(1)'}";

	expect_verdict(judge_call(builtin, "terminal_input", text, NULL), VERDICT_ALLOW, "REPL");
	expect_verdict(judge_call(builtin, "terminal_input", text, "{'shell_input': true}"),
	    VERDICT_CONFIRM, "shell");
	expect_verdict(
	    judge_call(cautious, "terminal_input", text, NULL), VERDICT_CONFIRM, "cautious");
	expect_verdict(
	    judge_call(trusting, "terminal_input", text, NULL), VERDICT_CONFIRM, "trusting");
	expect_verdict(judge_call(trusting, "terminal_input", "{'key': 'ctrl-c'}", NULL),
	    VERDICT_ALLOW, "Ctrl-C");
	expect_verdict(judge_call(trusting, "server_start",
			   "{'command': 'docker run a', 'origin': 'user'}", NULL),
	    VERDICT_ALLOW, "the person's own server");
}

static void
a_program_in_a_variable_is_judged_by_its_value(void **state UNUSED)
{
	EXPECT_LINES(builtin, VERDICT_ALLOW, "PY=.venv/bin/python; $PY -m pytest",
	    "for tool in eslint tsc; do \"$tool\" .; done");
	EXPECT_LINES(builtin, VERDICT_CONFIRM, "$PY -m pytest", "g='git push'; $g",
	    "g=ls; read g; $g push", "for g in ls git; do $g reset --hard; done",
	    "git bisect run git clean -fd");
	EXPECT_LINES(builtin, VERDICT_DENY, "s=sudo; $s id");
	EXPECT_LINES(cautious, VERDICT_CONFIRM, "l=ls; $l");
	assert_false(judge_line(builtin, "g=git; $g push", NULL)->contained);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_secret_file_asks_under_every_policy),
		cmocka_unit_test(the_key_secret_fails_closed),
		cmocka_unit_test(credentials_ask_wherever_the_workspace_is),
		cmocka_unit_test(temporary_files_and_build_output_are_no_work),
		cmocka_unit_test(a_folder_that_git_tracks_is_no_build_output),
		cmocka_unit_test(one_unknown_file_may_go_unless_a_rule_of_ones_own_objects),
		cmocka_unit_test(only_what_needs_keys_leaves_containment),
		cmocka_unit_test(a_program_in_a_variable_is_judged_by_its_value),
		cmocka_unit_test(no_find_deletes_work_unasked),
		cmocka_unit_test(a_reason_says_why_this_line_asks),
		cmocka_unit_test(placeholders_hold_only_text),
		cmocka_unit_test(a_rule_that_always_asks_wins),
		cmocka_unit_test(a_narrow_allow_rule_overrides_the_question),
		cmocka_unit_test(a_rule_on_a_make_target_holds_wherever_that_stands),
		cmocka_unit_test(only_the_default_lets_a_contained_program_take_input),
	};

	builtin = load_text(policy_builtin_text);
	cautious = load_file("conf/policy-cautious.yaml");
	trusting = load_file("conf/policy-trusting.yaml");
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	policy_free(builtin);
	policy_free(cautious);
	policy_free(trusting);
	return failed;
}
