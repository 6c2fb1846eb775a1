#include "policy/new_rules.h"

#include <string.h>

#include "lib/secret.h"
#include "lib/shell_words.h"
#include "lib/text.h"
#include "policy/grants/folders.h"
#include "policy/grants/services.h"
#include "policy/judge.h"
#include "policy/rules/rule.h"
#include "policy/shell/names.h"
#include "policy/typos.h"
#include "protocol/tools/network.h"

#define SHELL_TOOL "agent_execute_command"

struct new_rule {
	const struct rule *rule;
	struct judgement *examples;
	size_t example_count;
};

struct new_rules {
	const struct policy *policy;
	struct new_rule *items;
	size_t count;
};

/* A rule that has only moved, or has another reason, asks as it did. The caller frees it. */
static char *
signature_of(const json_t *row)
{
	json_t *meaning = json_build("[O?, O?, O?]", json_object_get(row, "action"),
	    json_object_get(row, "remember"), json_object_get(row, "match"));
	char *signature = json_format_key(meaning);

	json_decref(meaning);
	return signature;
}

static void
judge_examples(const struct policy *policy, struct new_rule *item)
{
	const json_t *example;
	size_t index;

	item->example_count = json_array_size(item->rule->examples);
	item->examples = xcalloc(item->example_count + 1, sizeof(*item->examples));
	json_array_foreach(item->rule->examples, index, example) {
		const char *tool = json_get_or_empty(example, "tool");
		const char *client = json_get_text(example, "client");

		policy_judge(policy,
		    &(struct policy_question){ .tool_name = tool,
			.tool = catalog_find(tool),
			.arguments = json_object_get(example, "arguments"),
			.workspace = json_get_text(example, "workspace"),
			.caller = json_get_text(example, "caller"),
			.client = client != NULL ? client : typos_client_of(item->rule),
			.facts_checked = true },
		    &item->examples[index]);
	}
}

struct new_rules *
new_rules_find(const struct policy *policy, const json_t *outline_before)
{
	struct new_rules *rules = xmalloc(sizeof(*rules));
	json_t *outline = policy_outline(policy), *before = json_object(), *row;
	size_t index;

	*rules =
	    (struct new_rules){ policy, xcalloc(policy->rule_count + 1, sizeof(*rules->items)) };
	json_array_foreach(outline_before, index, row) {
		char *signature = signature_of(row);

		json_object_set_new_nocheck(before, signature, json_true());
		free(signature);
	}
	json_array_foreach(outline, index, row) {
		const struct rule *rule = &policy->rules[index];
		char *signature = signature_of(row);

		if (rule->action == VERDICT_CONFIRM && !rule->always_asks &&
		    json_object_get(before, signature) == NULL) {
			rules->items[rules->count].rule = rule;
			judge_examples(policy, &rules->items[rules->count++]);
		}
		free(signature);
	}
	json_decref(before);
	json_decref(outline);
	return rules;
}

void
new_rules_free(struct new_rules *rules)
{
	for (size_t i = 0; i < rules->count; i++) {
		for (size_t k = 0; k < rules->items[i].example_count; k++)
			judgement_clear(&rules->items[i].examples[k]);
		free(rules->items[i].examples);
	}
	free(rules->items);
	free(rules);
}

/* A part without a shell line is spelt as its tool, and then its paths or its host. */
static json_t *
arguments_of_stored(const struct stored_grant *grant, char **words, const char **tool_name)
{
	const char *first = words != NULL ? words[0] : NULL;
	const struct tool *tool = first != NULL ? catalog_find(first) : NULL;

	if (first == NULL ||
	    (tool == NULL && (words[1] != NULL || (!grant->is_backends && !strstr(first, "__"))))) {
		*tool_name = SHELL_TOOL;
		return json_build("{s:o}", "command", json_text(grant->command));
	}
	const struct param *path = tool_param(tool, PARAM_PATH);
	const char *name = text_equal(first, NETWORK_CONNECT_TOOL) ? "host" : NULL;

	if (path == NULL)
		path = tool_param(tool, PARAM_DIRECTORY);
	if (path != NULL)
		name = path->name;
	*tool_name = first;
	return name != NULL && words[1] != NULL ? json_build("{s:o}", name, json_text(words[1]))
						: json_object();
}

static void
judge_stored(const struct policy *policy, const struct stored_grant *grant, const char *caller,
    const char *client, struct judgement *out)
{
	struct error ignored;
	char **words = shell_words_split(grant->command, &ignored);
	const char *tool;
	json_t *arguments = arguments_of_stored(grant, words, &tool);

	policy_judge(policy,
	    &(struct policy_question){ .tool_name = tool,
		.tool = catalog_find(tool),
		.arguments = arguments,
		.workspace = grant->workspace,
		.caller = caller,
		.client = client,
		.root = grant->root,
		.home = grant->home,
		.facts_checked = true },
	    out);
	json_decref(arguments);
	if (words != NULL)
		shell_words_free(words);
}

static bool
covers_scope(const struct stored_grant *grant, const struct grant_scope *scope)
{
	if (scope->kind == SCOPE_ACTION)
		return text_equal(grant->kind, "action") &&
		    text_equal(grant->key, secret_digest(scope->key).text);
	return text_equal(grant->kind, "folder") && folders_holds(grant->key, scope->key);
}

/* `is_its_own`: the part is the grant's command, though perhaps judged in another folder. */
static bool
covers_part(const struct stored_grant *grant, const struct judged_part *part, bool is_its_own)
{
	if (text_equal(grant->kind, "prefix"))
		return text_starts_with_words(part->words, grant->key);
	if (text_equal(grant->kind, "exact"))
		return part->grant_key != NULL &&
		    (is_its_own || text_equal(grant->key, secret_digest(part->grant_key).text));
	for (const struct grant_scope *scope = part->scopes; scope != NULL; scope = scope->next)
		if (covers_scope(grant, scope) ||
		    (is_its_own && scope->kind == SCOPE_FOLDER &&
			text_equal(grant->kind, "folder")))
			return true;
	/* Its action may rest on what only its agent knows, such as a remote's name. */
	return is_its_own && text_equal(grant->kind, "action") && part->scopes == NULL &&
	    part->grant_key != NULL;
}

static bool
answers(const struct stored_grant *grant, const struct rule *rule,
    const struct judgement *judgement, bool is_its_own)
{
	if (judgement->verdict != VERDICT_CONFIRM || (grant->contained && !judgement->contained))
		return false;
	for (size_t i = 0; i < judgement->part_count; i++) {
		const struct judged_part *part = &judgement->parts[i];

		if (part->verdict == VERDICT_CONFIRM && part->rule == rule->number &&
		    covers_part(grant, part, is_its_own))
			return true;
	}
	return false;
}

/* How many words of its command fix an action that any rule leaves as wide; 0 for another. */
static size_t
words_of_fixed_action(char **words)
{
	if (name_in("gh glab", words[0]) ||
	    (text_equal(words[0], "git") && name_in("push pull fetch", words[1])))
		return 3;
	return text_equal(words[0], "ssh") || services_knows(words[0]) ? 2 : 0;
}

/* The words after which the grant takes any arguments, each with a space after it; or NULL. */
static char *
open_start(const struct stored_grant *grant)
{
	struct buf start = { 0 };
	struct error ignored;

	if (text_equal(grant->kind, "prefix"))
		return xasprintf("%s ", grant->key);

	char **words =
	    text_equal(grant->kind, "action") ? shell_words_split(grant->command, &ignored) : NULL;
	size_t count = words != NULL && words[0] != NULL ? words_of_fixed_action(words) : 0;

	for (size_t i = 0; i < count && words[i] != NULL; i++)
		buf_printf(&start, "%s ", words[i]);
	if (words != NULL)
		shell_words_free(words);
	return count > 0 ? buf_take(&start) : NULL;
}

/* As `--prod` and `deploy` do. `terraform apply` could too, but it means a program. */
static bool
matches_any_argument(const struct pattern *command)
{
	const char *text = pattern_text(command);

	if (text_starts_with(text, "\\b"))
		text += strlen("\\b");

	size_t length = is_letter(text[0]) ? strspn(text, LOWER UPPER DIGITS "_-") : 0;
	return !pattern_is_anchored(command) && !text_starts_with(text, "(^|") &&
	    (length == 0 || (text[length] != ' ' && !text_starts_with(text + length, "\\s")));
}

/* Whether the rule could match in, or go on into, the further arguments that the grant takes. */
static bool
may_go_on_from(const struct rule *rule, const struct stored_grant *grant)
{
	struct pattern_budget budget = { 0 };

	if (rule->command == NULL || rule->any_command || rule_looks_at_paths(rule) ||
	    (grant->contained && !rule->contained) ||
	    !(pattern_admits(rule->tool, SHELL_TOOL, &budget) ||
		pattern_admits(rule->tool, "terminal_exec", &budget)))
		return false;
	char *start = open_start(grant);
	/* Examples say which programs the rule is meant for. */
	bool may = start != NULL && json_array_size(rule->examples) == 0 &&
	    matches_any_argument(rule->command);

	for (const char *word = start; !may && word != NULL && *word != '\0';
	     word = strchr(word, ' ') + 1) {
		may = pattern_may_continue(rule->command, word, strlen(word), &budget);
		if (pattern_is_anchored(rule->command))
			break;
	}
	free(start);
	return may;
}

static bool
meets(const struct rule *rule, const struct stored_grant *grant)
{
	struct pattern_budget budget = { 0 };

	return (grant->workspace == NULL ||
		   pattern_admits(rule->workspace, grant->workspace, &budget)) &&
	    (pattern_admits(rule->caller, grant->callers[0], &budget) ||
		(grant->callers[1] != NULL &&
		    pattern_admits(rule->caller, grant->callers[1], &budget)));
}

/* A grant serves every client, so it is tried as one that the rule is for. */
static bool
answers_for_client(
    const struct policy *policy, const struct rule *rule, const struct stored_grant *grant)
{
	bool is_answered = false;

	for (size_t k = 0; k < COUNT_OF(grant->callers) && grant->callers[k] != NULL; k++) {
		struct judgement judgement;

		judge_stored(policy, grant, grant->callers[k], typos_client_of(rule), &judgement);
		is_answered |= answers(grant, rule, &judgement, true);
		judgement_clear(&judgement);
	}
	return is_answered;
}

json_t *
new_rules_covered_by(const struct new_rules *rules, const struct stored_grant *grant)
{
	struct judgement own[COUNT_OF(grant->callers)] = { 0 };
	json_t *covered = json_array();

	if (rules->count == 0 || text_equal(grant->kind, "secrets"))
		return covered;
	for (size_t k = 0; k < COUNT_OF(own) && grant->callers[k] != NULL; k++)
		judge_stored(rules->policy, grant, grant->callers[k], NULL, &own[k]);
	for (size_t i = 0; i < rules->count; i++) {
		const struct new_rule *item = &rules->items[i];
		const struct rule *rule = item->rule;

		if (!meets(rule, grant))
			continue;
		bool is_covered = may_go_on_from(rule, grant) ||
		    (rule->client != NULL && answers_for_client(rules->policy, rule, grant));

		for (size_t k = 0; k < COUNT_OF(own) && !is_covered; k++)
			is_covered = answers(grant, rule, &own[k], true);
		for (size_t k = 0; k < item->example_count && !is_covered; k++)
			is_covered = answers(grant, rule, &item->examples[k], false);
		if (is_covered)
			json_array_append_new(covered,
			    json_build("{s:o, s:i, s:o}", "file", json_text(rule->file), "line",
				rule->line, "reason", json_text(rule->reason)));
	}
	for (size_t k = 0; k < COUNT_OF(own); k++)
		judgement_clear(&own[k]);
	return covered;
}
