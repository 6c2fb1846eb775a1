/* Clients' own rules as rules of a policy: each must stop what the client's did, and no more. */
#include <fnmatch.h>

#include "cli/setup/rules/formats.h"
#include "lib/format/toml.h"
#include "lib/glob.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/judging.h"

enum format {
	CLAUDE,
	CODEX,
	CODEX_REQUIREMENTS,
	GEMINI_POLICY,
	GEMINI_SETTINGS,
	OPENCODE
};

/* Each list of lines has a newline between them. */
struct row {
	enum format format;
	const char *text;
	const char *denied, *asked, *allowed;
	const char *untranslated; /* part of the only such sentence */
};

#define DENY(rule) "{\"permissions\": {\"deny\": [\"" rule "\"]}}"
#define ASK(rule) "{\"permissions\": {\"ask\": [\"" rule "\"]}}"
#define SHELL_RULE(decision, priority)                                    \
	"[[rule]]\ntoolName = 'run_shell_command'\ndecision = '" decision \
	"'\npriority = " #priority "\n"

static const struct row rows[] = {
	{ CLAUDE, DENY("Bash(npm run build)"), "npm run build\nls && npm  run 'build'", NULL,
	    "npm run build x\nnpm run builds\necho npm run build" },
	{ CLAUDE, DENY("Bash(touch:*)"),
	    "touch\ntouch a\nenv A=1 /usr/bin/touch a\necho $(touch a)", NULL,
	    "touchy\necho touch" },
	{ CLAUDE, DENY("Bash(ls *)"), "ls\nls -l", NULL, "lsof" },
	{ CLAUDE, DENY("Bash(ls*)"), "ls\nlsof", NULL, "als" },
	{ CLAUDE, DENY("Bash(git * main)"), "git merge main", NULL, "git merge maine\ngit main" },
	{ CLAUDE, DENY("Bash(* --prod)"), "x --prod", NULL, "x --prod y\necho $X" },
	{ CLAUDE, DENY("Bash(*/private/*)"), "cat a/private/b", NULL, "cat private" },
	{ CLAUDE, DENY("Bash(g++ a.c [x]:*)"), "g++ a.c '[x]'", NULL, "gg a.c x\ng++ abc '[x]'" },
	{ CLAUDE, DENY("Bash(ls \\\\*)"), "ls *", NULL, "ls a" },
	{ CLAUDE, DENY("Bash(cat é…)"), "cat é…", NULL, "cat e" },
	{ CLAUDE, DENY("Bash(curl * | sh)"), "curl a | sh\nls; curl a | sh && ls", NULL,
	    "curl a\ncurl a | shuf" },
	{ CLAUDE, DENY("Bash(git commit -m \\\"wip\\\":*)"), "git commit -m \"wip\" -a", NULL,
	    "git commit -m done" },
	{ CLAUDE, DENY("Bash(ENV=prod *)"), "ENV=prod make", NULL, "ENV=dev make" },
	{ CLAUDE, DENY("Bash"), "ls\nmake" },
	{ CLAUDE, DENY(" bash(*) "), "ls" },
	{ CLAUDE, ASK("Bash(rm:*)"), "rm -rf /\nsudo rm a", "rm a", "ls" },
	{ CLAUDE, ASK("Bash(* > out)"), "sudo id > out", "ls > out", "ls" },
	{ CLAUDE, DENY("Read(./notes.txt)"),
	    "cat notes.txt\ncd a && head ../notes.txt\ncat a/notes.txt", NULL,
	    "cat notesatxt\ncat mynotes.txt\ncat \"$f\"" },
	{ CLAUDE, DENY("Read(private/**)"), "cat private/a/b\ngrep -r x private", NULL,
	    "cat privates" },
	{ CLAUDE, DENY("Read(a/**/v[0-9].?b)"), "cat a/v1.db\ncat a/b/c/v2.db", NULL,
	    "cat b/a/v1.db\ncat a/vx.db" },
	{ CLAUDE, DENY("Read(~/.tool/**)"), "cat ~/.tool/config\nls /home/me/.tool", NULL,
	    "cat .tool/a" },
	{ CLAUDE, DENY("Read(//home/me/ws/a)"), "cat a", NULL, "cat b" },
	{ CLAUDE, DENY("Read(//etc/hosts)"), "cat /etc/hosts", NULL, "cat etc/hosts" },
	{ CLAUDE, DENY("Edit(/docs/**)"), "echo a > docs/a\nsed -i s/a/b/ docs/a", NULL,
	    "cat docs/a\necho a > src/docs/a" },
	{ CLAUDE, DENY("WebFetch\", \"Read\", \"mcp__a__b"), NULL, NULL, "cat a" },
	{ CLAUDE, DENY("Bash(rm:*"), .untranslated = "Bash(rm:*, in f: it does not have the form" },
	{ CLAUDE, DENY("Bash(a\\u001b[2J)"),
	    .untranslated = "Bash(a\\x1b[2J), in f: it holds a control" },
	{ CLAUDE, DENY("Read(!a)"), .untranslated = "it is an exception" },
	{ CLAUDE, DENY("Read([[:alpha:]])"), .untranslated = "[set]" },
	{ CLAUDE, DENY("Read([z-a])"), .untranslated = "Read([z-a])" },
	{ CLAUDE, "{\"permissions\": {\"deny\": \"Bash\"}}", .untranslated = "not a list" },

	{ CODEX,
	    UTF8_BOM
	    "# mine\r\nprefix_rule(\r\n  pattern = ['npm', [\"test\", r'c.i']], # both\r\n"
	    "  decision = \"forbidden\", justification = \"\"\"no \"(\"\n\"\"\",\r\n"
	    "  match = [['npm', 'test'], 'npm c.i'],\r\n)\r\n"
	    "prefix_rule(pattern=['npm'], decision='prompt')\nprefix_rule(pattern=['npm', 'ls'])\n"
	    "host_executable(name = 'git', paths = ['/usr/bin/git'])",
	    "npm test\nnpm c.i x", "npm\nnpm cxi\nnpm tests\nnpm ls", "npmx\nls" },
	{ CODEX, "TOOLS = ['a', 'b']\nprefix_rule([TOOLS, 'x'], 'forbidden')", "a x\nb x y", NULL,
	    "a" },
	{ CODEX,
	    "\nfor p in ['a']:\n  prefix_rule(pattern=[p], decision='forbidden')\n"
	    "prefix_rule(pattern=['b'], decision='forbidden')",
	    "b", NULL, "a", "line 2 (for p in ['a']:)" },
	{ CODEX, "prefix_rule(pattern=['a'], decision='forbid')", .untranslated = "line 1" },
	{ CODEX, "prefix_rule(pattern=['a'] + B, decision='prompt')", .untranslated = "line 1" },
	{ CODEX_REQUIREMENTS,
	    "[rules]\nprefix_rules = [{pattern = [{token = 'a'}, {any_of = ['b', 'c']}], "
	    "decision = 'forbidden'}, {pattern = [{}], decision = 'prompt'}]",
	    "a b\na c d", NULL, "a", "item 2" },

	{ GEMINI_POLICY,
	    SHELL_RULE("deny", 10) "commandPrefix = ['npm', 'make x']\n" SHELL_RULE(
		"allow", 20) "commandPrefix = 'npm test'\n" SHELL_RULE("allow",
		10) "commandPrefix = 'npm ls'\n" SHELL_RULE("ask_user",
		30) "commandPrefix = 'npm ci'",
	    "npm\nnpm ls\nmake x y\nnpm tests", "npm ci", "npm test x\nnpmx\nmake xy" },
	{ GEMINI_POLICY, SHELL_RULE("deny", 1) "commandRegex = 'git (commit|tag)|pwd'",
	    "git commit -m a\npwd", NULL, "git log\necho pwd" },
	{ GEMINI_POLICY, SHELL_RULE("deny", 1) "commandRegex = 'curl .*\\| *sh'", "curl a | sh",
	    NULL, "curl a" },
	{ GEMINI_POLICY, "[[rule]]\ntoolName = ['write_file']\ndecision = 'deny'", NULL, NULL,
	    "ls" },
	{ GEMINI_POLICY, SHELL_RULE("deny", 1) "argsPattern = 'x'", NULL, NULL, "x", "1 (x)" },
	{ GEMINI_POLICY, SHELL_RULE("deny", 1) "modes = ['plan']", NULL, NULL, "x", "some modes" },
	{ GEMINI_POLICY, SHELL_RULE("deny", 1) "commandRegex = 'a('", .untranslated = "Regex a(" },
	{ GEMINI_SETTINGS, "{\"tools\": {\"exclude\": [\"run_shell_command(rm)\", \"glob\"]}}",
	    "rm a", NULL, "rmdir a" },
	{ GEMINI_SETTINGS,
	    "{\"tools\": {\"core\": [\"ShellTool(git)\"], \"exclude\": [\"run_shell_command(git tag)\"]}}",
	    "ls\ngit tag a", NULL, "git log" },

	{ OPENCODE,
	    "{\"permission\": {\"bash\": {\"*\": \"ask\", \"git *\": \"allow\", \"git ta? *\": \"deny\"}}}",
	    "git tag\ngit tag a\nsudo id", "ls\ngit log; ls\ngit push", "git\ngit log" },
	{ OPENCODE, "{\"permission\": \"deny\"}", "ls" },
	{ OPENCODE, "{\"permission\": {\"*\": \"ask\", \"edit\": \"deny\"}}", NULL, "ls" },
	{ OPENCODE, "{\"permission\": {\"bash\": {\"ls *\": \"deny\", \"*\": \"allow\"}}}", NULL,
	    NULL, "ls", "overrides all of it" },
	{ OPENCODE, "{\"agent\": {\"plan\": {\"permission\": {\"bash\": \"deny\"}}}}", NULL, NULL,
	    "ls", "agent.plan.permission.bash" },
};

static void
read_rules(struct client_rules *rules, enum format format, const char *text)
{
	struct error err;

	*rules = (struct client_rules){ .file = "f" };
	if (format == CODEX) {
		rules_from_codex(rules, text);
		return;
	}
	json_t *root = format == CODEX_REQUIREMENTS || format == GEMINI_POLICY
	    ? toml_parse("f", text, strlen(text), &err)
	    : json_parse(text, strlen(text), &err);

	if (root == NULL)
		fail_msg("%s in %s", err.message, text);
	if (format == CLAUDE)
		rules_from_claude(rules, root, NULL, "/home/me");
	else if (format == CODEX_REQUIREMENTS)
		rules_from_codex_requirements(rules, root);
	else if (format == GEMINI_POLICY)
		rules_from_gemini_policy(rules, root, GEMINI_USER);
	else if (format == GEMINI_SETTINGS)
		rules_from_gemini_settings(rules, root);
	else
		rules_from_opencode(rules, root);
	json_decref(root);
}

/* The translated rules, and then `rest`. */
static struct policy *
policy_of(struct client_rules *rules, const char *rest)
{
	json_t *translated = client_rules_translate(rules, "claude", "A client"), *item;
	struct buf text = { 0 };
	size_t index;

	buf_puts(&text, "rules:\n");
	json_array_foreach(translated, index, item) {
		char *rule = json_format(json_object_get(item, "rule"));

		buf_printf(&text, "  - %s\n", rule);
		free(rule);
	}
	buf_puts(&text, rest);
	struct policy *policy = load_text(buf_text(&text));

	buf_free(&text);
	json_decref(translated);
	return policy;
}

static enum verdict
verdict_of(const struct policy *policy, const char *client, const char *line)
{
	json_t *arguments = json_build("{s:s}", "command", line);
	json_t *facts = json_of("{'contained': true}");
	struct policy_question question = question_of("agent_execute_command", arguments);
	struct judgement judgement;

	question.client = client;
	question.facts = facts;
	policy_judge(policy, &question, &judgement);
	enum verdict verdict = judgement.verdict;

	judgement_clear(&judgement);
	json_decref(arguments);
	json_decref(facts);
	return verdict;
}

static void
expect(const struct policy *policy, const char *line, enum verdict wanted, const char *theirs)
{
	enum verdict verdict = verdict_of(policy, "claude", line);

	if (verdict != wanted)
		fail_msg("`%s` gets %s, not %s, under %s", line, verdict_name(verdict),
		    verdict_name(wanted), theirs);
}

static void
translates_each_format(UNUSED void **state)
{
	struct policy *plain = load_text("extends: default");

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		const char *lists[] = { row->allowed, row->asked, row->denied };
		struct client_rules rules;

		read_rules(&rules, row->format, row->text);
		struct policy *policy = policy_of(&rules, "extends: default\n");
		json_t *warnings = policy_warnings(policy);

		for (enum verdict verdict = VERDICT_ALLOW; verdict <= VERDICT_DENY; verdict++) {
			char *lines = xstrdup_or_null(lists[verdict]), *rest = lines;

			for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
				expect(policy, line, verdict, row->text);
				assert_int_equal(verdict_of(policy, "codex", line),
				    verdict_of(plain, "codex", line));
			}
			free(lines);
		}
		if (json_array_size(rules.untranslated) != (row->untranslated != NULL))
			fail_msg("%s leaves %s", row->text,
			    json_string_value(json_array_get(rules.untranslated, 0)));
		if (row->untranslated != NULL)
			expect_contains(json_string_value(json_array_get(rules.untranslated, 0)),
			    row->untranslated);
		if (json_array_size(warnings) > 0)
			fail_msg(
			    "%s: %s", row->text, json_string_value(json_array_get(warnings, 0)));
		json_decref(warnings);
		policy_free(policy);
		client_rules_clear(&rules);
	}
	policy_free(plain);
}

#define ALLOW_THE_REST "  - {match: {command: '.*', contained: true}, action: allow}\n"

/* Words with one blank between them. */
static void
roll_words(struct buf *out, const char *const *pieces, size_t count)
{
	buf_truncate(out, 0);
	for (size_t words = 1 + roll(3); words > 0; words--) {
		for (size_t left = 1 + roll(2); left > 0; left--)
			buf_puts(out, pieces[roll(count)]);
		buf_puts(out, words > 1 ? " " : "");
	}
}

static void
roll_command(struct buf *out)
{
	static const char *const pieces[] = { "a", "a", "b", "b", "c.", "+" };

	roll_words(out, pieces, COUNT_OF(pieces));
}

/* Whether the pattern matches, or does without its last two bytes, which stand for more words. */
static bool
wildcard_matches(const char *pattern, bool ends_in_words, const char *command)
{
	if (!ends_in_words)
		return fnmatch(pattern, command, 0) == 0;
	char *bare = xstrndup(pattern, strlen(pattern) - 2), *more = xasprintf("%s *", bare);
	bool matches = fnmatch(bare, command, 0) == 0 || fnmatch(more, command, 0) == 0;

	free(bare);
	free(more);
	return matches;
}

static void
wildcards_match_what_the_clients_do(UNUSED void **state)
{
	static const char *const pieces[] = { "a", "b", "*", "c.", "+", "a*", "?" };
	static const char *const actions[] = { "allow", "ask", "deny" };
	struct buf pattern = { 0 }, command = { 0 };
	size_t stopped = 0;

	for (int round = 0; round < 600; round++) {
		bool is_claude = round % 2 == 0;
		json_t *map = json_object(), *root = json_object(), *value;
		struct client_rules rules = { .file = "f" };
		const char *key;

		for (size_t left = 1 + roll(5); left > 0; left--) {
			roll_words(&pattern, pieces, COUNT_OF(pieces) - is_claude);
			buf_puts(&pattern, is_claude && roll(3) == 0 ? ":*" : "");
			if (strstr(pattern.data, "**") == NULL)
				json_object_set_new(
				    map, pattern.data, json_string(actions[roll(3)]));
		}
		json_object_set_new(root, "permission", json_build("{s:O}", "bash", map));
		json_object_set_new(root, "permissions", json_build("{s:[], s:[]}", "ask", "deny"));
		json_object_foreach(map, key, value)
			json_array_append_new(json_object_get(json_object_get(root, "permissions"),
						  json_string_value(value)),
			    json_sprintf("Bash(%s)", key));
		if (is_claude)
			rules_from_claude(&rules, root, NULL, "/home/me");
		else
			rules_from_opencode(&rules, root);
		struct policy *policy = policy_of(&rules, ALLOW_THE_REST);
		char *theirs = json_format(root);

		for (int i = 0; i < 20; i++) {
			enum verdict wanted = VERDICT_ALLOW;

			roll_command(&command);
			json_object_foreach(map, key, value) {
				enum verdict verdict = VERDICT_ALLOW;
				bool has_one_star = strchr(key, '*') == strrchr(key, '*');

				while (!text_equal(actions[verdict], json_string_value(value)))
					verdict++;
				if (wildcard_matches(key,
					text_ends_with(key, ":*") ||
					    (text_ends_with(key, " *") &&
						(!is_claude || has_one_star)),
					command.data) &&
				    (!is_claude || verdict > wanted))
					wanted = verdict;
			}
			expect(policy, command.data, wanted, theirs);
			stopped += wanted != VERDICT_ALLOW;
		}
		free(theirs);
		policy_free(policy);
		client_rules_clear(&rules);
		json_decref(root);
		json_decref(map);
	}
	assert_in_range(stopped, 500, 11000);
	buf_free(&pattern);
	buf_free(&command);
}

static void
paths_match_as_in_gitignore(UNUSED void **state)
{
	static const char *const names[] = { "a", "b", "a.b", "*", "?", "*.b", "[a-b]", "**" };
	size_t stopped = 0;

	for (int round = 0; round < 300; round++) {
		char *glob = xasprintf("%s/%s", names[roll(8)], names[roll(7)]);
		char *text = xasprintf(DENY("Read(%s)"), glob), *below = xasprintf("%s/**", glob);
		struct client_rules rules;

		read_rules(&rules, CLAUDE, text);
		struct policy *policy = policy_of(&rules, ALLOW_THE_REST);

		for (int i = 0; i < 10; i++) {
			char *line = xasprintf("cat %s/%s%s", names[roll(3)], names[roll(3)],
			    roll(2) == 0 ? "/b" : "");
			bool matches = glob_matches(glob, line + strlen("cat "), GLOB_CHARACTERS) ||
			    glob_matches(below, line + strlen("cat "), GLOB_CHARACTERS);

			expect(policy, line, matches ? VERDICT_DENY : VERDICT_ALLOW, text);
			stopped += matches;
			free(line);
		}
		policy_free(policy);
		client_rules_clear(&rules);
		free(glob);
		free(text);
		free(below);
	}
	assert_in_range(stopped, 300, 2700);
}

static void
codex_rules_are_read_or_named_whatever_precedes_them(UNUSED void **state)
{
	static const char *const pieces[] = { "prefix_rule(", "pattern", "decision", "=", "[", "]",
		"'a'", "\"b\"", "'forbidden'", "'", ",", ")", "\n", " ", "#", "X", "r", "\\", "é",
		NULL };
	struct buf text = { 0 };
	size_t read = 0;

	for (int round = 0; round < 3000; round++) {
		struct client_rules rules;

		buf_truncate(&text, 0);
		roll_text(&text, pieces, 12);
		buf_puts(&text, "\nprefix_rule(pattern=['z'], decision='forbidden')");
		read_rules(&rules, CODEX, text.data);
		struct policy *policy = policy_of(&rules, ALLOW_THE_REST);
		bool denies = verdict_of(policy, "claude", "z") == VERDICT_DENY;

		if (!denies && rules.untranslated == NULL)
			fail_msg("a rule is dropped from %s", text.data);
		read += denies;
		policy_free(policy);
		client_rules_clear(&rules);
	}
	assert_in_range(read, 2500, 3000);
	buf_free(&text);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(translates_each_format),
		cmocka_unit_test(wildcards_match_what_the_clients_do),
		cmocka_unit_test(paths_match_as_in_gitignore),
		cmocka_unit_test(codex_rules_are_read_or_named_whatever_precedes_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
