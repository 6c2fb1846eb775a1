/* What "always" proposes for a part that asks. */
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"

#define UNAVAILABLE "{'contained': false}"
#define WIKI "/home/me/wiki"
#define ASK_FOR_THE_REST "- {match: {tool: '.*'}, action: confirm}\n"
#define EXACT "-"

struct row {
	const char *line;
	const char *proposal; /* keys of actions and proposed folders, joined by commas */
};

#define EXPECT_PROPOSALS(policy, facts, ...)                                                \
	do {                                                                                \
		const struct row rows[] = { __VA_ARGS__ };                                  \
		for (size_t n = 0; n < COUNT_OF(rows); n++)                                 \
			expect_proposal(judge_line(policy, rows[n].line, facts), &rows[n]); \
	} while (0)

#define EXPECT_EXACT(policy, facts, ...)                                     \
	do {                                                                 \
		const char *const lines[] = { __VA_ARGS__ };                 \
		for (size_t n = 0; n < COUNT_OF(lines); n++)                 \
			expect_proposal(judge_line(policy, lines[n], facts), \
			    &(struct row){ lines[n], EXACT });               \
	} while (0)

static struct policy *builtin, *cautious;

static const char outside[] =
    "{'closed': {'/home/me': true, '" WIKI "': true, '" WIKI "/a.md': true, '" WIKI "/b/c': true, "
    "'" WIKI "/.env': true, '/home/me/n/a.md': true, '/home/me/n/v1.2': true, '/home/me/a': true, "
    "'/home/me/.config/a.json': true, '/home/me/.claude': true, '/home/me/.config/t/a.json': true, "
    "'/home/me/.ssh/config': true, '/home/me/n/big': true, '/home/me/n/keys': true}, "
    "'folders': {'" WIKI "/b/c': false, '/home/me/n/v1.2': true, '/home/me/a': false, "
    "'/home/me/.claude': true, '/etc/hosts': false}, "
    "'repositories': {'" WIKI "': '" WIKI "', '" WIKI "/b': '" WIKI "', '/home/me/n': '/home/me'}, "
    "'globs': {'" WIKI "/*.md': [['" WIKI "/a.md', '" WIKI "/a.md']]}, "
    "'secrets_below': {'" WIKI "': ['" WIKI "/.env'], '/home/me/n/big': null, "
    "'/home/me/n/keys': ['/home/me/n/keys/a/b/c.pem']}}";

/* A line of which some part that asks has no scope counts as EXACT. */
static void
expect_proposal(const struct judgement *judgement, const struct row *row)
{
	struct buf text = { 0 };
	const char *last = NULL;
	bool whole = true;

	expect_verdict(judgement, VERDICT_CONFIRM, row->line);
	for (size_t i = 0; i < judgement->part_count; i++) {
		const struct judged_part *part = &judgement->parts[i];

		whole &= part->verdict != VERDICT_CONFIRM || part->scopes != NULL;
		for (const struct grant_scope *s = part->scopes; s != NULL; s = s->next) {
			const char *name = s->kind == SCOPE_FOLDER ? s->folder : s->key;

			assert_true(text_starts_with(s->key, name));
			if (!text_equal(name, last))
				buf_printf(&text, "%s%s", last != NULL ? ", " : "", name);
			last = name;
		}
	}
	if (!text_equal(whole ? buf_text(&text) : EXACT, row->proposal))
		fail_msg(
		    "%s: %s, not %s", row->line, whole ? buf_text(&text) : EXACT, row->proposal);
	buf_free(&text);
}

static void
reading_outside_proposes_the_project(void **state UNUSED)
{
	const struct policy *const policies[] = { builtin, cautious };

	for (size_t i = 0; i < COUNT_OF(policies); i++) {
		EXPECT_PROPOSALS(policies[i], outside,
		    { "sed -n 1,9p ~/wiki/a.md && git status --short | head", WIKI },
		    { "cat ~/wiki/b/c", WIKI }, { "wc -l ~/wiki/*.md", WIKI },
		    { "cd ~/wiki && cat a.md", WIKI }, { "git -C ~/wiki log -3", WIKI },
		    { "wc < ~/wiki/a.md 2>&1", WIKI }, { "rg x ~/wiki", WIKI },
		    { "grep -r x ~/wiki '--include=*.md'", WIKI }, { "cat ~/n/a.md", "/home/me/n" },
		    { "ls ~/n/v1.2", "/home/me/n/v1.2" },
		    { "cat ~/.config/t/a.json", "/home/me/.config/t" },
		    { "for f in wiki n; do cat ~/$f/a.md; done", WIKI ", /home/me/n" });
		EXPECT_EXACT(policies[i], outside, "ls ~", "cat ~/a", "cat ~/.config/a.json",
		    "ls ~/.claude", "cat ~/.ssh/config", "cat ~/wiki/.env", "cat ~/wiki/a.md .env",
		    "cat ~/wiki/a.md /etc/hosts", "cat ~/wiki/a.md > b",
		    "sed -i s/a/b/ ~/wiki/a.md", "cp ~/wiki/a.md .", "cat ~/wiki/a.md $f",
		    "A=1 cat ~/wiki/a.md", "cd ~/wiki && make", "grep -r URL ~/wiki",
		    "rg -uu URL ~/wiki", "grep -r x ~/wiki '--include=*.md' '--include=*'",
		    "diff -r ~/wiki .", "git -C ~/wiki show HEAD:.env", "git -C ~/wiki -c a=b log",
		    "git -C ~/wiki add .", "cat ~/wiki/a.md; npm test",
		    "for f in wiki/a.md a; do cat ~/$f; done");
	}
	EXPECT_PROPOSALS(cautious, NULL, { "git -C /tmp/r log", "/tmp/r" });
	EXPECT_PROPOSALS(builtin, UNAVAILABLE, { "ls /tmp/r", "/tmp/r" });
	EXPECT_EXACT(builtin, UNAVAILABLE, "git -C /tmp/r log", "ls /tmp", "ls /home/you",
	    "cat /proc/1/environ");
}

static void
a_folder_covers_no_search_that_meets_a_secret(void **state UNUSED)
{
	EXPECT_PROPOSALS(builtin, outside, { "rg -g '*.md' x ~/wiki", WIKI },
	    { "rg --files ~/n/keys", "/home/me/n/keys" }, { "ls -R ~/n/big", "/home/me/n/big" });
	EXPECT_EXACT(builtin, outside, "grep -rn x ~/n/keys", "grep -d recurse x ~/n/keys",
	    "grep --recur x ~/n/keys", "cd ~/n/keys && rg x", "git -C ~/wiki grep x",
	    "rg -g '.e*' x ~/wiki", "rg x ~/n/big");
	expect_contains(judge_line(builtin, "rg x ~/n/keys", outside)->reason,
	    "the search would read a/b/c.pem");
}

static void
an_action_sends_away_nothing_that_a_search_found(void **state UNUSED)
{
	EXPECT_PROPOSALS(builtin, NULL, { "grep x a.md | ssh box cat", "ssh box" },
	    { "rg x; ssh box ls | grep x", "ssh box" });
	EXPECT_EXACT(builtin, NULL, "grep -r x . | ssh box cat", "rg x | sort | ssh box cat",
	    "grep -r x | gh pr comment 1 -F -");
}

static void
a_folder_answers_no_other_rule(void **state UNUSED)
{
	struct policy *policy = load_text(
	    "rules:\n"
	    "- {match: {outside: true}, action: confirm}\n"
	    "- {match: {command: '^tail'}, action: confirm}\n"
	    "- {match: {read_only: true}, action: allow}\n"
	    "- {match: {path: 'diary'}, action: confirm}\n"
	    "- {match: {command: '^head', path: 'a.md'}, action: deny}\n" ASK_FOR_THE_REST);

	EXPECT_PROPOSALS(policy, outside, { "cat ~/wiki/a.md", WIKI });
	EXPECT_EXACT(policy, outside, "cat ~/wiki/diary", "tail ~/wiki/a.md", "head ~/wiki/a.md",
	    "cat ~/wiki/.env");
	policy_free(policy);
}

static void
file_tools_get_folders_only_to_read(void **state UNUSED)
{
	static const char *const calls[][3] = {
		{ "agent_read_file", "{'path': '~/wiki/b/c'}", WIKI },
		{ "agent_search", "{'path': '~/wiki', 'glob': '*.md'}", WIKI },
		{ "agent_search", "{'path': '~/n/v1.2', 'pattern': 'a'}", "/home/me/n/v1.2" },
		{ "agent_search", "{'path': '~/wiki', 'pattern': 'a'}", WIKI },
		{ "agent_execute_command", "{'command': 'ls', 'working_directory': '~/wiki'}",
		    WIKI },
		{ "agent_read_file", "{'path': '~/wiki/.env'}", EXACT },
		{ "agent_write_file", "{'path': '~/wiki/a.md'}", EXACT },
		{ "terminal_create", "{'cwd': '~/wiki'}", EXACT },
		{ "agent_execute_command", "{'command': 'ls ~/wiki', 'contained': false}", EXACT },
		{ "agent_execute_command", "{'command': 'ls ~/wiki', 'sandbox': false}", EXACT },
	};

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		expect_proposal(judge_take(builtin, calls[i][0], json_of(calls[i][1]), outside),
		    &(struct row){ calls[i][1], calls[i][2] });
}

static void
many_paths_give_few_scopes(void **state UNUSED)
{
	const struct judgement *judgement = judge_line(cautious, "cat /srv/a/{1..200}.md", NULL);
	bool has_folder = false;
	size_t count = 0;

	for (const struct grant_scope *s = judgement->parts->scopes; s != NULL;
	     s = s->next, count++)
		has_folder |= text_equal(s->key, "/srv/a");
	assert_in_range(count, 1, 8);
	assert_true(has_folder);
	EXPECT_EXACT(cautious, NULL, "cat /srv/{1..200}/a.md");
}

static void
ssh_is_remembered_by_destination_and_options(void **state UNUSED)
{
	EXPECT_PROPOSALS(builtin, NULL, { "ssh box uptime", "ssh box" },
	    { "sleep 1 && ssh box 'cat /etc/hosts | wc' 2>&1 | tail", "ssh box" },
	    { "ssh box sh <<'E'\nls\nE", "ssh box" }, { "ssh box ls -F", "ssh box" },
	    { "ssh -i ~/.ssh/k -qp22 me@box ls", "ssh -i /home/me/.ssh/k -q -p 22 me@box" },
	    { "ssh box -o BatchMode=yes ls", "ssh -o BatchMode=yes box" });
	EXPECT_EXACT(builtin, NULL, "ssh -F c box", "ssh box -oProxyCommand=./x ls", "ssh -A box",
	    "ssh -R 1:a:1 box", "ssh box \"echo $X\"", "ssh box cat < ~/.ssh/k", "ssh box ls > a",
	    "ssh box sh <<E\n$X\nE", "echo $X | ssh box cat", "A=1 ssh box", "./ssh box", "ssh -i",
	    "scp a box:", "rsync -a . box:");
}

static void
a_service_is_remembered_by_its_subcommand(void **state UNUSED)
{
	EXPECT_PROPOSALS(builtin, NULL, { "docker ps -a", "docker ps" },
	    { "docker logs -f api", "docker logs" }, { "docker image ls", "docker image ls" },
	    { "kubectl -n a get pods -ojson", "kubectl get" },
	    { "kubectl get pods --context=prod", "kubectl get --context prod" },
	    { "aws --profile p s3 ls s3://b/", "aws s3 ls --profile p" },
	    { "gcloud compute instances list", "gcloud compute instances list" });
	EXPECT_EXACT(builtin, NULL, "docker run ls", "docker exec a ps", "docker build ls",
	    "docker rm a", "docker volume prune", "docker -H x ps", "podman ps -c far",
	    "podman ps --runtime ./x", "docker compose ps", "kubectl delete pod a",
	    "kubectl apply -f a", "kubectl exec a -- ls", "kubectl get secrets",
	    "kubectl get pods --kubeconfig k", "kubectl get pods -As x", "aws s3 rm s3://b/a",
	    "aws s3 ls --endpoint x", "aws s3 ls --prof p", "gcloud compute ssh list",
	    "env -u HOME kubectl get pods", "pass show a", "npm publish");
}

static void
a_catch_all_is_remembered_by_program_and_subcommand(void **state UNUSED)
{
	for (int contains = 0; contains <= 1; contains++) {
		const struct policy *policy = contains ? cautious : builtin;
		const char *facts = contains ? NULL : UNAVAILABLE;

		EXPECT_PROPOSALS(policy, facts, { "npm test -- a.js 2>&1 | tail", "npm test" },
		    { "npm run build", "npm run build" },
		    { "cargo build --release", "cargo build" },
		    { "git add . && git commit -m 'a b'", "git add, git commit" },
		    { "make -j4 check V=1", "make check" },
		    { "make check deploy", "make check deploy" }, { "pytest -k a tests", "pytest" },
		    { "python3 -m pytest a", "python3 -m pytest" },
		    { "uv run pytest -x", "uv run pytest" }, { "node a.js 1", "node a.js" },
		    { "pnpm --filter a test b", "pnpm --filter a test" },
		    { "cd a && ./t.sh b.c", "./a/t.sh" },
		    { "git checkout -b a", "git checkout -b" });
		EXPECT_EXACT(policy, facts, "python3.12 -c 'a'", "node -e a", "python3 - <<E\na\nE",
		    "deno eval a", "zsh -c a", "uv run python -c a", "npx -c a", "rm a",
		    "/bin/rm a", "mv a b", "curl a", "sed -i s/a/b/ a", "export A=1",
		    "npm test > a", "A=1 npm test", "npm test $X", "npm test /etc/hosts",
		    "node a.js .env", "nohup make", "ls > a");
	}
}

/* With no scope of its own, no other command's scope can cover it. */
static void
what_discards_work_has_no_scope(void **state UNUSED)
{
	static const char *const commands[] = { "git reset --hard", "git reset a --har",
		"git checkout -- .", "git checkout a.c", "git checkout -b a -f", "git restore a",
		"git clean -fd", "git switch -qf a", "git switch --discard a", "git stash drop",
		"git stash clear", "git rm -f a", "git -C a reset --hard",
		"git worktree remove -f a", "git-reset --hard", "rm -r data", "find . -delete",
		"rimraf data", "cat .env" };
	static const char *const wrappers[] = { "", "env ", "timeout 5 ", "nohup ", "npx ",
		"npx -y ", "uv run ", "bundle exec ", "npm exec -- ", "pnpm dlx ", "strace -f ",
		"command " };
	struct policy *trusting = load_file("conf/policy-trusting.yaml");
	const struct policy *const policies[] = { builtin, cautious, trusting };

	for (int i = 0; i < 2000; i++) {
		char *line = xasprintf("%s%s%s", wrappers[roll(COUNT_OF(wrappers))],
		    wrappers[roll(COUNT_OF(wrappers))], commands[roll(COUNT_OF(commands))]);
		const struct judgement *judgement = judge_line(
		    policies[roll(COUNT_OF(policies))], line, roll(2) ? UNAVAILABLE : NULL);

		if (judgement->verdict == VERDICT_CONFIRM)
			expect_proposal(judgement, &(struct row){ line, EXACT });
		free(line);
	}
	policy_free(trusting);
}

static void
a_rule_is_remembered_by_the_words_that_it_names(void **state UNUSED)
{
	struct policy *policy = load_text(
	    "rules:\n"
	    "- {match: {command: '^(make deploy|tool db migrate .*prod|tool sync)'}, action: confirm}\n"
	    "- {match: {command: '^tool wipe'}, action: confirm, remember: false}\n"
	    "- {match: {tool: '.*'}, action: allow}\n");

	EXPECT_PROPOSALS(policy, NULL, { "make deploy V=1", "make deploy" },
	    { "tool sync a b", "tool sync" },
	    { "tool db migrate -e prod -v", "tool db migrate -e prod" });
	EXPECT_EXACT(policy, NULL, "tool wipe", "tool sync $X", "tool sync .env");
	policy_free(policy);
}

static void
a_rule_that_never_remembers_holds_at_every_level(void **state UNUSED)
{
	struct policy *policy = load_text(
	    "rules:\n"
	    "- {match: {command: '^ssh'}, action: allow}\n"
	    "- {match: {command: '^tool', contained: true}, action: confirm, remember: false}\n"
	    "- {match: {command: '.*', contained: true}, action: allow}\n" ASK_FOR_THE_REST);
	static const char *const calls[] = { "{'command': 'tool'}", "{'command': 'ssh a; tool'}",
		"{'command': 'ssh a; npx tool'}", "{'command': 'ssh a; x=tool; npx tool $x'}",
		"{'command': 'npx tool', 'contained': false}",
		"{'command': 'tool', 'sandbox': false}" };

	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		const struct judgement *judgement =
		    judge_take(policy, "agent_execute_command", json_of(calls[i]), NULL);
		const struct judged_part *last = &judgement->parts[judgement->part_count - 1];

		if (!last->always_asks || last->grant_key != NULL || last->scopes != NULL)
			fail_msg("%s", calls[i]);
	}
	policy_free(policy);
}

static void
harmless_parts_do_not_spoil_a_grant(void **state UNUSED)
{
	EXPECT_PROPOSALS(builtin, NULL,
	    { "set -euo pipefail\ncd a\necho \"at $(date)\"; sleep 1; docker ps || exit 1",
		"docker ps" });
	EXPECT_EXACT(builtin, NULL, "set -f; docker ps", "set -a; docker ps", "set; docker ps",
	    "set -o allexport; docker ps", "set -e > a; docker ps", "docker ps; npm test");
	EXPECT_EXACT(cautious, NULL, "set -e; docker ps");
	expect_contains(judge_line(builtin, "npm test; docker ps", NULL)->parts->reason,
	    "as a separate call it needs no question");
	expect_contains(judge_line(builtin, "git clean -f; docker ps", NULL)->parts->reason,
	    "as a separate call it stays contained");
}

#define MESSAGE "\"$(cat <<'EOF'\nIt's $5 (`net`)\n\nNo git push.\n\nEOF\n)\""

static const struct judged_part *
last_part(const struct policy *policy, const char *line)
{
	const struct judgement *judgement = judge_line(policy, line, NULL);

	return &judgement->parts[judgement->part_count - 1];
}

static void
a_here_document_through_cat_is_known_text(void **state UNUSED)
{
	static const char *const unknown[] = { "git commit -m $(cat <<E\na\nE\n)",
		"git commit -m \"$(cat <<E\n$X\nE\n)\"", "git commit -m \"$(cat -n <<E\na\nE\n)\"",
		"git commit -m \"$(cat 3<<E\na\nE\n)\"", "git commit -m \"$(cat <<E <a\na\nE\n)\"",
		"git commit -m \"$(./cat <<E\na\nE\n)\"",
		"git commit -m \"$(cat <<E | rev\na\nE\n)\"",
		"cat() { ls; }; git commit -m " MESSAGE, "PATH=.; git commit -m " MESSAGE,
		"export PATH=.; git commit -m " MESSAGE, ". a.sh; git commit -m " MESSAGE };
	const struct judged_part *part = last_part(cautious, "git commit -m " MESSAGE);

	assert_string_equal(part->words, "git commit -m 'It'\\''s $5 (`net`)\n\nNo git push.'");
	assert_true(text_starts_with(part->grant_key, part->words));
	EXPECT_PROPOSALS(
	    cautious, NULL, { "git add . && git commit -m " MESSAGE, "git add, git commit" });
	EXPECT_LINES(builtin, VERDICT_DENY, "\"$(cat <<E\nsudo\nE\n)\" id");
	for (size_t i = 0; i < COUNT_OF(unknown); i++) {
		part = last_part(cautious, unknown[i]);
		if (part->words != NULL || part->grant_key != NULL || part->scopes != NULL)
			fail_msg("%s", unknown[i]);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reading_outside_proposes_the_project),
		cmocka_unit_test(a_folder_covers_no_search_that_meets_a_secret),
		cmocka_unit_test(an_action_sends_away_nothing_that_a_search_found),
		cmocka_unit_test(a_folder_answers_no_other_rule),
		cmocka_unit_test(file_tools_get_folders_only_to_read),
		cmocka_unit_test(many_paths_give_few_scopes),
		cmocka_unit_test(ssh_is_remembered_by_destination_and_options),
		cmocka_unit_test(a_service_is_remembered_by_its_subcommand),
		cmocka_unit_test(a_catch_all_is_remembered_by_program_and_subcommand),
		cmocka_unit_test(what_discards_work_has_no_scope),
		cmocka_unit_test(a_rule_is_remembered_by_the_words_that_it_names),
		cmocka_unit_test(a_rule_that_never_remembers_holds_at_every_level),
		cmocka_unit_test(a_here_document_through_cat_is_known_text),
		cmocka_unit_test(harmless_parts_do_not_spoil_a_grant),
	};

	builtin = load_text(policy_builtin_text);
	cautious = load_file("conf/policy-cautious.yaml");
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	policy_free(builtin);
	policy_free(cautious);
	return failed;
}
