/* gh, glab and git's remotes: what only reads, where it goes, and what "always" would cover. */
#include "lib/text.h"
#include "policy/programs/languages/graphql.h"
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"

#define AT_ROOT(value) "{'remotes': {'" ROOT "': " value "}}"
#define REMOTES(more)                                                                             \
	AT_ROOT(                                                                                  \
	    "{'names': ['origin', 'fork'], 'addresses': ['github.com/o/r', 'git.test/me/r']" more \
	    "}")
#define USUAL REMOTES(", 'fetch': 'origin', 'push': 'fork'")

#define EXPECT_READS(facts, reads, ...)                       \
	do {                                                  \
		const char *const lines[] = { __VA_ARGS__ };  \
		for (size_t n = 0; n < COUNT_OF(lines); n++)  \
			expect_reads(lines[n], facts, reads); \
	} while (0)

#define EXPECT_ACTION(key, ...)                              \
	do {                                                 \
		const char *const lines[] = { __VA_ARGS__ }; \
		for (size_t n = 0; n < COUNT_OF(lines); n++) \
			expect_action(lines[n], USUAL, key); \
	} while (0)

static struct policy *builtin;

static void
expect_reads(const char *line, const char *facts, bool reads)
{
	const struct judgement *judgement = judge_line(builtin, line, facts);

	expect_verdict(judgement, reads ? VERDICT_ALLOW : VERDICT_CONFIRM, line);
	if (reads && judgement->contained)
		fail_msg("%s: it would run contained, and fail", line);
}

static const struct grant_scope *
expect_action(const char *line, const char *facts, const char *key)
{
	const struct judgement *judgement = judge_line(builtin, line, facts);
	const struct grant_scope *scope = judgement->parts[judgement->deciding].scopes;

	expect_verdict(judgement, VERDICT_CONFIRM, line);
	if (scope != NULL ? !text_equal(scope->key, key) : key != NULL)
		fail_msg("%s: %s", line, scope != NULL ? scope->key : "no action");
	return scope;
}

static void
listed_subcommands_and_options_read(void **state UNUSED)
{
	EXPECT_READS(USUAL, true, "gh pr view",
	    "/usr/bin/gh pr view 12 -c --json body -q.body | head",
	    "gh pr diff fix/a/b --name-only 2>&1", "gh pr checks --watch -i 5", "gh auth status",
	    "n=1; gh pr view $n", "gh -R o/r pr view", "gh pr --repo=o/r view 1",
	    "gh issue list -L5 --search '-label:bug https://a.test' --state=all",
	    "gh run list -w ci.yml", "gh run view 1 --log-failed -R other/name",
	    "gh workflow view .github/workflows/ci.yml", "gh repo view other/name",
	    "gh search code -- -a /etc/passwd", "gh search prs --merged a",
	    "gh api /repos/o/r/contents/.env --jq '.a | ../b'",
	    "gh api 'user/repos?page=2' --paginate",
	    "gh api user -H 'accept: text/plain' -H 'X-GitHub-Api-Version: 1'",
	    "timeout 9 gh pr status", "glab mr view 3 -c", "glab api user",
	    "git fetch origin && git status", "git fetch -pq", "git fetch --all --tags",
	    "git --no-pager fetch --depth 1 fork main pull/1/head",
	    "git ls-remote --heads origin 'fix/*'", "git remote show origin");
	EXPECT_READS(USUAL, false, "gh", "gh auth token", "gh auth status -t",
	    "gh auth status --show-token", "gh co 1", "gh pr ls", "gh dash",
	    "gh -R a.test/o/r pr view", "gh -R o/r pr", "gh -R o/r auth token",
	    "gh pr -R view merge", "gh pr view --web", "gh pr view -cw", "gh pr view --comm",
	    "gh pr view --json", "gh pr view $n", "gh pr view --json \"$(echo a)\"",
	    "gh pr checkout 1", "gh run download 1", "gh repo clone o/r",
	    "gh pr view --json a -q env.A", "gh api user --jq='$ENV'", "gh api user -X GET",
	    "gh api user -XDELETE", "gh api user -fa=b", "gh api user --input a",
	    "gh api user --hostname github.com", "gh api user --verbose",
	    "gh api user -H 'X-HTTP-Method-Override: PUT'", "gh api", "glab mr view -w",
	    "./gh pr view", "git fetch other", "git fetch .", "git fetch git@github.com:o/r",
	    "git fetch origin a:b", "git fetch origin +a", "git fetch origin --upload-pack=a",
	    "git fetch --upl a origin", "git fetch --recurse-submodules",
	    "git fetch --multiple origin a", "git -c a=b fetch", "git --git-dir=a fetch",
	    "git --namespace=a fetch", "git ls-remote a", "git fetch $a",
	    "git remote show origin a", "git pull", "git push");
}

static void
only_the_repositorys_hosts_are_read(void **state UNUSED)
{
	EXPECT_READS(USUAL, true, "gh pr view https://github.com/a/b/pull/1",
	    "gh pr list -R Git.Test/a/b", "gh repo view git@github.com:a/b.git",
	    "gh api https://api.github.com/user");
	EXPECT_READS(USUAL, false, "gh pr view HTTPS://a.test/o/r/pull/1", "gh pr view -R a/o/r",
	    "gh pr view -R=a.test/o/r", "gh pr view -cRgit@a.test:o/r",
	    "gh pr view --repo=a.test/o/r -R o/r", "gh pr view -- https://a.test/o/r/pull/1",
	    "gh repo view a/o/r", "gh pr view a.test/o/r", "gh pr view -R ssh://a.test/o/r",
	    "gh api https://a.test/", "gh api http://github.com/",
	    "gh api https://github.com@a.test/", "gh api https://github.com.a.test/",
	    "gh api https://github.co/", "gh api https://github.com:branch/",
	    "gh api 'https://github.com{branch}/'", "gh api 'https://a.test#@github.com/'",
	    "glab mr view https://a.test/o/r/-/merge_requests/1");
	EXPECT_READS(AT_ROOT("{}"), true, "gh pr view -R o/r", "gh api user");
	EXPECT_READS(
	    AT_ROOT("{}"), false, "gh pr view -R github.com/o/r", "git fetch", "git fetch origin");
}

static void
what_could_be_steered_asks(void **state UNUSED)
{
	EXPECT_READS(USUAL, false, "GH_HOST=a.test gh pr view", "env GH_HOST=a.test gh pr view",
	    "export GH_HOST=a.test; gh pr view", "GH_HOST=a.test; gh pr view", "PATH=. git fetch",
	    "https_proxy=a.test; git fetch", "env -i gh pr view",
	    "env -u GIT_CONFIG_COUNT git fetch", "GIT_SSH_COMMAND=./a bash -c 'git fetch'",
	    "cat a | xargs gh pr view", "xargs -I% git fetch % <a", "gh pr view $(cat a)",
	    "read n <a; gh pr view $n", "gh pr view > a", "timeout 9 gh pr view > a",
	    "{ gh pr view; } > a", "gh pr view && ./a.sh", "gh pr view | sh",
	    "gh() { ./a; }; gh pr view", "hash -p ./a gh; gh pr view", "source a; gh pr view",
	    "cd \"$a\" && git fetch", "npx gh pr view", "find . -execdir git fetch \\;");
	EXPECT_READS(AT_ROOT("null"), false, "gh pr view", "git fetch origin");
	EXPECT_READS("{'contained': false}", false, "gh pr view", "git fetch origin");
	EXPECT_READS(
	    "{'hooks': {'" ROOT "': ['reference-transaction']}}", false, "git fetch origin");
	EXPECT_READS(
	    "{'remotes': {'" ROOT "/a': null}}", false, "git -C a fetch", "cd a && gh pr view");
	EXPECT_READS(
	    "{'globs': {'" ROOT "/*': [['" ROOT "/1', '" ROOT "/1']]}}", false, "gh pr view *");
	EXPECT_READS(REMOTES(", 'fetch': 'origin', 'steered': ['fork']"), true, "git fetch origin");
	EXPECT_READS(REMOTES(", 'fetch': 'origin', 'steered': ['fork']"), false, "git fetch fork",
	    "git fetch --all", "git fetch");
	expect_verdict(
	    judge_take(builtin, "agent_execute_command",
		json_of("{'command': 'gh pr view', 'env': {'GH_HOST': 'a.test'}}"), USUAL),
	    VERDICT_CONFIRM, "env");
}

static void
gits_actions_name_the_remote(void **state UNUSED)
{
	EXPECT_ACTION("git push to origin", "git push origin", "git push -u origin HEAD",
	    "git push origin a:b c");
	EXPECT_ACTION("git push to fork", "git push", "git push -q 2>&1");
	EXPECT_ACTION(
	    "git push --force-with-lease to origin", "git push origin a --force-with-lease");
	EXPECT_ACTION("git pull from origin", "git pull", "git pull --rebase origin main");
	EXPECT_ACTION("git fetch from fork", "git fetch fork a:b");
	EXPECT_ACTION(NULL, "git push -f", "git push -uf origin a", "git push origin +a",
	    "git push origin :a", "git push origin a:", "git push origin -d a", "git push --mirror",
	    "git push --prune origin", "git push --forc", "git push --receive-pack=a",
	    "git push --repo=a", "git push ../a", "git push other", "git push git@github.com:o/r",
	    "git push origin 'refs/*'", "git push origin \"$a\"", "git -c a=b push",
	    "GIT_SSH=./a git push", "git pull -s a", "git fetch origin +a:b",
	    "git submodule update");
	assert_string_equal(expect_action("git push origin", USUAL, "git push to origin")->covers,
	    "git push to origin  (any branch, without force)");
	expect_action("git push origin", AT_ROOT("null"), NULL);
	expect_action("git push", REMOTES(""), NULL);
	expect_action("git push origin", REMOTES(", 'forcing': ['origin']"), NULL);
}

static void
ghs_actions_name_the_subcommand_and_the_place(void **state UNUSED)
{
	EXPECT_ACTION("gh pr comment", "gh pr comment 1 -b --web",
	    "gh pr comment --body '/etc/a ~/.ssh'",
	    "gh pr comment --body \"$(cat <<'E'\nDone.\nE\n)\"");
	const char *const alone = AT_ROOT("{'names': ['origin'], 'addresses': ['github.com/o/r']}");
	expect_action("gh pr comment 1 -R O/R -F notes.md", alone, "gh pr comment");
	expect_action("gh pr comment https://github.com/o/r/pull/1 -F -", alone, "gh pr comment");
	/* Among several remotes, a named one may be another than gh takes by itself. */
	expect_action("gh pr comment 1 -R me/r", USUAL, "gh pr comment at me/r");
	EXPECT_ACTION(
	    "gh pr comment at a/b", "gh pr comment 1 --repo A/b -b a", "gh pr comment a/b#1");
	EXPECT_ACTION(
	    "gh issue edit at a.test/o/r", "gh issue edit https://a.test/o/r/issues/1 -t a");
	EXPECT_ACTION("glab mr note", "glab mr note 1 -m a");
	EXPECT_ACTION(NULL, "gh auth token", "gh alias set a b", "gh secret set a",
	    "gh repo delete", "gh pr create --web", "gh pr comment -e", "gh pr merge -d",
	    "gh pr merge --admin", "gh pr comment $a", "gh pr comment -F .env",
	    "gh release upload v1 '.env#a'", "gh release create v1 '.en*'",
	    "gh issue edit https://a.test/o/r/issues/1 -R a/b", "glab mr note delete 1");
}

static void
api_actions_name_the_request(void **state UNUSED)
{
	EXPECT_ACTION("gh api GET requests", "gh api -X GET search/issues -f q=a");
	EXPECT_ACTION("gh api GET requests at a.test", "gh api https://a.test/user");
	EXPECT_ACTION("gh api POST repos/1/2/issues/{number}/comments",
	    "gh api repos/1/2/issues/3/comments -f body=@.a",
	    "gh api -X POST /repos/1/2/issues/44/comments");
	EXPECT_ACTION(
	    "gh api GraphQL queries", "gh api graphql -F n=1 -f query='query($n: Int) { a }'");
	EXPECT_ACTION("gh api GraphQL mutation resolve",
	    "gh api graphql -f query='mutation Other($a: ID) { a: resolve(b: {c: \"}\"}) { d } e: resolve }'");
	EXPECT_ACTION(NULL, "gh api -X DELETE repos/o/r", "gh api a -F b=@.env",
	    "gh api a --input .env", "gh api graphql -F query=@a",
	    "gh api graphql --input a -f query='{a}'", "gh api /graphql -f query=a",
	    "gh api graphql -f query='{a}' -f query='mutation{a}'",
	    "gh api graphql -F query='{a(b:{branch})}'", "gh api graphql -f query='mutation{a b}'",
	    "gh api graphql -f query='mutation{a} mutation B{b}'",
	    "gh api graphql -f query='mutation{...a}'",
	    "gh api graphql -f query='{a} mutation B{b}'",
	    "gh api -X GET graphql -f query='mutation{a}'", "gh api repos/o/r/1/../../a -f a=b");
}

static void
a_reason_names_the_destination(void **state UNUSED)
{
	expect_contains(judge_line(builtin, "git push", USUAL)->reason, "to fork");
	expect_contains(judge_line(builtin, "git push -f origin a", USUAL)->reason, "to origin");
	expect_contains(judge_line(builtin, "gh pr comment 1 -R a/b", USUAL)->reason, "a/b");
	expect_contains(judge_line(builtin, "gh api https://a.test/user", USUAL)->reason, "a.test");
}

static void
no_spelling_hides_another_host(void **state UNUSED)
{
	static const char *const others[] = { " -c", " 12", " --json a", " -q.a", " -t --",
		" -R o/r", " -ct -R", NULL };
	static const char *const options[] = { " -R ", " -R", " -R=", " -cR", " --repo ",
		" --repo=" };
	static const char *const starts[] = { "", "https://", "git@" };

	for (int i = 0; i < 500; i++) {
		struct buf line = { 0 };
		bool is_own = roll(2) == 0;
		size_t start = roll(COUNT_OF(starts));

		buf_puts(&line, "gh pr view");
		roll_text(&line, others, 3);
		buf_printf(&line, "%s%s%s%co/r", options[roll(COUNT_OF(options))], starts[start],
		    is_own ? "git.test" : "a.test", start == 2 ? ':' : '/');
		roll_text(&line, others, 3);
		expect_reads(buf_text(&line), USUAL, is_own);
		buf_free(&line);
	}
}

static void
no_text_hides_a_second_mutation(void **state UNUSED)
{
	static const char *const same[] = { " a", " b: a", " a(c: \"\\\" ) b\")", " a { b { c } }",
		",a(c: {d: [1]})", " # ) b \"\n", " a(c: \"#\") { d(e: \"}\") }", NULL };

	for (int i = 0; i < 500; i++) {
		struct buf text = { 0 };
		bool has_second = roll(2) == 0;
		size_t length = 0;

		buf_puts(&text, "mutation { a");
		roll_text(&text, same, 4);
		buf_puts(&text, has_second ? " a: b" : "");
		roll_text(&text, same, 4);
		buf_puts(&text, " }");
		assert_int_equal(graphql_mutation(buf_text(&text), &length) == NULL, has_second);
		assert_false(graphql_only_queries(buf_text(&text)));
		buf_truncate(&text, roll(text.length));
		assert_null(graphql_mutation(buf_text(&text), &length));
		buf_free(&text);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(listed_subcommands_and_options_read),
		cmocka_unit_test(only_the_repositorys_hosts_are_read),
		cmocka_unit_test(what_could_be_steered_asks),
		cmocka_unit_test(gits_actions_name_the_remote),
		cmocka_unit_test(ghs_actions_name_the_subcommand_and_the_place),
		cmocka_unit_test(api_actions_name_the_request),
		cmocka_unit_test(a_reason_names_the_destination),
		cmocka_unit_test(no_spelling_hides_another_host),
		cmocka_unit_test(no_text_hides_a_second_mutation),
	};

	builtin = load_file("conf/policy.yaml");
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	policy_free(builtin);
	return failed;
}
