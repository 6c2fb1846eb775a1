/*
 * A rule for a command has its leading words, the options that the person has approved with them,
 * and any operand if they approved one. Where that could reach further than they meant, it has the
 * whole command instead.
 */
#include "cli/suggest/command_kind.h"

#include <string.h>

#include "cli/policy/literal.h"
#include "cli/suggest/overrides.h"
#include "lib/shell_words.h"
#include "lib/text.h"
#include "policy/shell/names.h"
#include "protocol/secrets/secrets.h"

#define MAX_LITERAL_BYTES 200
#define MAX_WORDS 32
#define SANDBOXED_LEAD 3
#define PUSH_OPTIONS "-u -q -v --set-upstream"
#define NAME_CHARACTERS LOWER UPPER DIGITS "_./-"

#define KEYS_POLICY                                         \
	"rules: [{match: {command: '.'}, action: confirm}," \
	" {match: {command: '.*', contained: true}, action: allow}]"

/* With the person's keys, no policy knows all that these throw away or show. */
#define DISCARDING \
	"rm rmi remove delete del destroy prune purge drop down uninstall reset -f --force --delete"
#define REVEALING "auth login credential credentials secret secrets token"
#define SECRET_STORES "pass op vault secret-tool gpg ssh-add sshpass printenv"

/* Their value says where a command acts, so it is no operand like any other. */
#define TARGET_OPTIONS \
	"-R --repo --hostname -H --host -n --namespace --context --profile --project --region"

/* Operands that turn many a harmless command into one that discards or publishes. */
static const char *const telling_operands[] = { ".", "src/main.c dev.sqlite", "drop", "publish" };

void
command_probes_init(struct command_probes *probes, const struct policy *policy)
{
	struct error err;

	probes->usual = xcheck(policy_load_builtin("default", &err));
	probes->keys = xcheck(policy_parse("probe", KEYS_POLICY, strlen(KEYS_POLICY), &err));
	probes->own = policy;
}

void
command_probes_clear(struct command_probes *probes)
{
	policy_free(probes->usual);
	policy_free(probes->keys);
}

struct probed {
	enum verdict verdict;
	bool contained;
	bool can_be_granted;
};

static struct probed
probe(const struct policy *policy, const char *line)
{
	json_t *arguments = json_build("{s:o}", "command", json_text(line));
	struct judgement judgement;

	policy_judge(policy,
	    &(struct policy_question){ .tool_name = "agent_execute_command",
		.tool = catalog_find("agent_execute_command"),
		.arguments = arguments,
		.caller = "",
		.root = "/home/you/project",
		.home = "/home/you" },
	    &judgement);

	struct probed probed = { judgement.verdict, judgement.contained, true };
	for (size_t i = 0; i < judgement.part_count; i++)
		probed.can_be_granted &= judgement.parts[i].words != NULL;
	judgement_clear(&judgement);
	json_decref(arguments);
	return probed;
}

static char *
join(char *const *words, size_t count, void (*append)(struct buf *out, const char *word))
{
	struct buf text = { 0 };

	for (size_t i = 0; i < count && words[i] != NULL; i++) {
		if (i > 0)
			buf_putc(&text, ' ');
		append(&text, words[i]);
	}
	return buf_take(&text);
}

static bool
is_name(const char *word)
{
	return (is_letter(*word) || is_digit(*word)) && word[strspn(word, NAME_CHARACTERS)] == '\0';
}

static size_t
count_lead(char *const *words, bool contained)
{
	size_t count = 1, most = SANDBOXED_LEAD;

	if (contained && words[1] != NULL && !name_in("run exec", words[1]))
		most = 2;
	while (count < most && words[count] != NULL && words[count][0] != '-' &&
	    (!contained || (is_name(words[count]) && strpbrk(words[count], "./") == NULL)))
		count++;
	return count;
}

static bool
names_a_secret(char *const *words, bool contained)
{
	for (size_t i = 0; words[i] != NULL; i++)
		if (strstr(words[i], "***") != NULL || secrets_in_file(words[i]) ||
		    (!contained && strchr(words[i], ' ') == NULL &&
			(secrets_in_name(words[i]) || name_in(REVEALING, words[i]))))
			return true;
	return name_in(SECRET_STORES, name_after_slash(words[0]));
}

static bool
may_be_offered(const struct command_probes *probes, const char *line, char **words, bool contained)
{
	struct probed usual = probe(probes->usual, line);

	/* What the default asks about though it is contained, discards work or names a secret. */
	if (usual.verdict == VERDICT_DENY || (usual.contained && usual.verdict != VERDICT_ALLOW) ||
	    names_a_secret(words, contained))
		return false;
	if (contained)
		return usual.contained;
	/* The rule would take it out of containment in the workspaces that can contain. */
	if (usual.contained && policy_contains(probes->own))
		return false;
	for (size_t i = 0; words[i] != NULL; i++)
		if (name_in(DISCARDING, words[i]))
			return false;
	/* No grant gives the keys to a program that the project's files steer, and so no rule. */
	return name_after_slash(words[0]) == words[0] && probe(probes->keys, line).can_be_granted;
}

static bool
stays_harmless(const struct command_probes *probes, const char *lead, const char *option)
{
	bool harmless = true;

	for (size_t i = 0; i < COUNT_OF(telling_operands) && harmless; i++) {
		char *line = xasprintf("%s %s %s", lead, option, telling_operands[i]);

		harmless = probe(probes->usual, line).verdict == VERDICT_ALLOW;
		free(line);
	}
	return harmless;
}

/* Whether the leading words say all that matters: `gh pr comment`, but not `docker exec db`. */
static bool
names_an_action(const struct judged_part *part, char **words)
{
	return (part->scopes != NULL && part->scopes->kind == SCOPE_ACTION) ||
	    (name_in("gh glab", words[0]) && words[1] != NULL &&
		name_in("pr mr issue run", words[1]));
}

static bool
may_widen(const struct command_probes *probes, const struct judged_part *part, char **words,
    bool contained)
{
	size_t lead = count_lead(words, contained);
	char *start = join(words, lead, text_shell_quote);
	bool may = contained ? stays_harmless(probes, start, "") : names_an_action(part, words);

	may = may && !overrides_command_rule(probes->own, start);
	for (size_t i = lead; words[i] != NULL && may; i++) {
		if (words[i][0] != '-')
			may = contained || lead == SANDBOXED_LEAD;
		else if (!contained)
			may = !name_in_n(TARGET_OPTIONS, words[i], strcspn(words[i], "="));
		else
			may = words[i][strspn(words[i], NAME_CHARACTERS "=:,")] == '\0' &&
			    stays_harmless(probes, start, words[i]);
	}
	free(start);
	return may;
}

static void
set_rule(json_t *kind, char *regex_take, char *covers_take)
{
	json_object_set_new(kind, "regex", json_text(regex_take));
	json_object_set_new(kind, "covers", json_text(covers_take));
	json_object_set_new(kind, "key",
	    json_sprintf("%s %s", json_get_bool(kind, "contained", false) ? "contained" : "plain",
		covers_take));
	free(regex_take);
	free(covers_take);
}

static void
set_start(json_t *kind, char **words, size_t count)
{
	char *start = join(words, count, buf_puts);

	json_object_set_new(kind, "starts", json_build("[o]", json_text(start)));
	free(start);
}

static void
set_wide(json_t *kind, char **words, size_t lead)
{
	char *start = join(words, lead, text_shell_quote);
	json_t *options = json_object();

	for (size_t i = lead; words[i] != NULL; i++) {
		size_t length = strcspn(words[i], "=");
		char *name = xstrndup(words[i], length);
		struct buf option = { 0 };

		literal_append(&option, name);
		buf_puts(&option, words[i][length] == '=' ? "=\\S*" : "");
		/* Text that starts with a dash is no option, and its like will ask. */
		if (words[i][0] != '-')
			json_object_set_new(kind, "operands", json_true());
		else if (name[strspn(name, NAME_CHARACTERS)] == '\0')
			json_object_set_new(options, buf_text(&option), json_true());
		buf_free(&option);
		free(name);
	}
	json_object_set_new(kind, "options", options);
	set_start(kind, words, lead);
	set_rule(kind, join(words, lead, literal_append), xasprintf("%s …", start));
	free(start);
}

static void
set_whole(json_t *kind, char **words)
{
	/* Rules see no quotes, so a word that holds " -x" would also allow that option. */
	for (size_t i = 0; words[i] != NULL; i++)
		if (strstr(words[i], " -") != NULL)
			return;
	json_object_set_new(kind, "whole", json_true());
	set_start(kind, words, MAX_WORDS);
	set_rule(
	    kind, join(words, MAX_WORDS, literal_append), join(words, MAX_WORDS, text_shell_quote));
}

/* Only branches by name, to one remote: no force, deletion or refspec. */
static void
set_push(json_t *kind, const struct command_probes *probes, char **words)
{
	const char *remote = NULL;

	for (size_t i = 2; words[i] != NULL; i++) {
		if (name_in(PUSH_OPTIONS, words[i]))
			continue;
		if (!is_name(words[i]))
			return;
		remote = remote != NULL ? remote : words[i];
	}
	if (remote != NULL)
		json_object_set_new(kind, "family", json_sprintf("git push %s", remote));
	if (remote == NULL || overrides_command_rule(probes->own, json_get_text(kind, "family"))) {
		set_whole(kind, words);
		return;
	}
	struct buf regex = { 0 };

	json_object_set_new(kind, "starts",
	    json_build("[O, s, s, s, s]", json_object_get(kind, "family"), "git push -u",
		"git push -q", "git push -v", "git push --set-upstream"));
	buf_puts(&regex, "git push( -[uqv]| --set-upstream)* ");
	literal_append(&regex, remote);
	buf_puts(&regex, "( -[uqv]| --set-upstream| \\w[\\w./-]*)*");
	set_rule(kind, buf_take(&regex), xasprintf("git push to %s, without force", remote));
}

static void
describe(json_t *kind, const struct command_probes *probes, const struct judged_part *part,
    char **words, bool contained)
{
	size_t count = 0, lead = count_lead(words, contained);
	char *family = join(words, lead, text_shell_quote);
	bool pushes = false;

	json_object_set_new(kind, "family", json_text(family));
	free(family);
	for (; words[count] != NULL; count++)
		pushes |= text_equal(words[count], "push") &&
		    text_equal(name_after_slash(words[0]), "git");
	if (part->words == NULL || count > MAX_WORDS ||
	    !may_be_offered(probes, part->words, words, contained))
		return;
	if (pushes && text_equal(words[1], "push"))
		set_push(kind, probes, words);
	else if (pushes)
		return;
	else if (may_widen(probes, part, words, contained))
		set_wide(kind, words, lead);
	else
		set_whole(kind, words);
	if (strlen(json_get_or_empty(kind, "covers")) > MAX_LITERAL_BYTES)
		json_object_del(kind, "key");
}

json_t *
command_kind_new(
    const struct command_probes *probes, const struct judged_part *part, bool contained)
{
	json_t *kind =
	    json_build("{s:b, s:[s, s, s]}", "contained", contained, "tools", SHELL_TOOLS);
	struct error ignored;
	char **all = shell_words_split(part->words != NULL ? part->words : part->command, &ignored);

	if (all == NULL)
		return kind;
	char **words = all;

	/* Rules see `git -C api log` as `git log` too. */
	if (text_equal(all[0], "git") && text_equal(all[1], "-C") && all[2] != NULL) {
		char *folder = all[2];

		all[2] = all[0];
		all[0] = folder;
		words = all + 2;
	}
	if (words[0] != NULL)
		describe(kind, probes, part, words, contained);
	shell_words_free(all);
	return kind;
}

json_t *
command_kind_regex(const json_t *kind)
{
	struct buf regex = { 0 }, choices = { 0 };
	const char *option;
	json_t *value;

	json_object_foreach(json_object_get(kind, "options"), option, value)
		buf_printf(&choices, "|%s", option);
	if (json_get_bool(kind, "operands", false))
		buf_puts(&choices, "|[^-\\s]\\S*");
	buf_printf(&regex, "^%s", json_get_or_empty(kind, "regex"));
	if (choices.length > 0)
		buf_printf(&regex, "(\\s+(%s))*", choices.data + 1);
	buf_putc(&regex, '$');
	buf_free(&choices);
	return json_take_buf(&regex);
}
