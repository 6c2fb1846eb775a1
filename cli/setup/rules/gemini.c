/* Gemini CLI's policy files and `tools` settings, where the highest priority wins. */
#include "cli/setup/rules/formats.h"
#include "cli/setup/rules/wildcard.h"
#include "lib/text.h"
#include "policy/shell/names.h"

#define SHELL_TOOLS "run_shell_command ShellTool"
#define PRIORITIES 1000

/* One string, or the items of a list; then NULL. */
static const char *
item_at(const json_t *value, size_t index)
{
	if (json_is_array(value))
		return json_string_value(json_array_get(value, index));
	return index == 0 ? json_string_value(value) : NULL;
}

static bool
has_item(const json_t *value, const char *names)
{
	for (size_t i = 0; item_at(value, i) != NULL; i++)
		if (name_in(names, item_at(value, i)))
			return true;
	return false;
}

/* Why no rule of a policy can say the same; or NULL. */
static const char *
find_obstacle(const json_t *table)
{
	const json_t *modes = json_object_get(table, "modes");
	const char *regex = json_get_text(table, "commandRegex");

	if (json_array_size(modes) > 0 &&
	    !(has_item(modes, "default") && has_item(modes, "autoEdit") && has_item(modes, "yolo")))
		return "it holds only in some modes, which a policy cannot tell apart";
	if (json_object_get(table, "interactive") != NULL ||
	    json_object_get(table, "subagent") != NULL ||
	    json_object_get(table, "toolAnnotations") != NULL)
		return "it depends on interactive, subagent or toolAnnotations, which a policy cannot see";
	if (json_object_get(table, "argsPattern") != NULL ||
	    (regex != NULL && (strchr(regex, '"') != NULL || strstr(regex, "\\\\") != NULL)))
		return "its regex is about the call's JSON, not about the command";
	if (regex != NULL && (strlen(regex) > CLIENT_RULE_MAX_BYTES || !text_is_printable(regex)))
		return "its regex is longer than 1,000 bytes, or holds an invisible character";
	return NULL;
}

static void
add_regex(struct client_rules *rules, struct client_rule rule, const char *regex)
{
	rule.text = arena_printf(&rules->arena, "commandRegex %s", regex);
	/* An operator is seen in the line alone. */
	rule.subject = strpbrk(regex, ";&>") != NULL || strstr(regex, "\\|") != NULL
	    ? RULE_ON_LINE
	    : RULE_ON_COMMAND;
	rule.regex = arena_printf(&rules->arena, "(?:%s)", regex);
	rule.start = "";
	client_rules_add(rules, rule);
}

static void
add_table(struct client_rules *rules, const json_t *table, size_t number, enum gemini_tier tier)
{
	const json_t *prefixes = json_object_get(table, "commandPrefix");
	const char *regex = json_get_text(table, "commandRegex"), *obstacle = find_obstacle(table);
	const char *decision = json_get_text(table, "decision");
	struct client_rule rule = { .text = arena_printf(&rules->arena, "[[rule]] %zu", number) };
	double priority = 0;

	if (json_object_get(table, "mcpName") != NULL ||
	    !(has_item(json_object_get(table, "toolName"), SHELL_TOOLS " *") || prefixes != NULL ||
		regex != NULL))
		return;
	text_to_number(json_get_or_empty(table, "priority"), &priority);
	rule.rank = tier + priority / PRIORITIES;
	rule.verdict = text_equal(decision, "deny") ? VERDICT_DENY
	    : text_equal(decision, "ask_user")      ? VERDICT_CONFIRM
						    : VERDICT_ALLOW;
	if (rule.verdict == VERDICT_ALLOW && !text_equal(decision, "allow")) {
		client_rules_skip(
		    rules, rule.text, "its decision is none of allow, ask_user and deny");
	} else if (prefixes != NULL && item_at(prefixes, 0) == NULL) {
		client_rules_skip(rules, rule.text, "its commandPrefix holds no text");
	} else if (obstacle != NULL) {
		const char *about = regex != NULL ? regex
		    : prefixes != NULL            ? item_at(prefixes, 0)
						  : json_get_text(table, "argsPattern");

		if (about != NULL)
			rule.text = arena_printf(&rules->arena, "%s (%s)", rule.text, about);
		if (rule.verdict != VERDICT_ALLOW)
			client_rules_skip(rules, rule.text, obstacle);
	} else if (prefixes != NULL) {
		for (size_t i = 0; item_at(prefixes, i) != NULL; i++) {
			char *prefix = text_trimmed(item_at(prefixes, i));

			rule.text = arena_printf(&rules->arena, "commandPrefix %s", prefix);
			wildcard_add_command(rules, rule, prefix, WILDCARD_PREFIX);
			free(prefix);
		}
	} else if (regex != NULL) {
		add_regex(rules, rule, regex);
	} else {
		wildcard_add_command(rules, rule, "*", WILDCARD_CLAUDE);
	}
}

void
rules_from_gemini_policy(struct client_rules *rules, const json_t *toml, enum gemini_tier tier)
{
	json_t *tables = json_object_get(toml, "rule"), *table;
	size_t index;

	if (tables != NULL && !json_is_array(tables))
		client_rules_skip(rules, "rule", "each must be headed [[rule]]");
	json_array_foreach(tables, index, table)
		add_table(rules, table, index + 1, tier);
}

/* Returns whether one of its entries names commands, as run_shell_command(git) does. */
static bool
add_tool_list(struct client_rules *rules, const json_t *list, struct client_rule rule)
{
	bool names_commands = false;
	const char *name = rule.text;

	for (size_t i = 0; item_at(list, i) != NULL; i++) {
		const char *entry = item_at(list, i);
		size_t length = strcspn(entry, "(");

		if (!name_in_n(SHELL_TOOLS, entry, length))
			continue;
		rule.text = arena_printf(&rules->arena, "%s %s", name, entry);
		if (entry[length] == '\0') {
			wildcard_add_command(rules, rule, "*", WILDCARD_CLAUDE);
		} else if (text_ends_with(entry, ")")) {
			wildcard_add_command(rules, rule,
			    arena_copy(
				&rules->arena, entry + length + 1, strlen(entry) - length - 2),
			    WILDCARD_PREFIX);
			names_commands = true;
		} else {
			client_rules_skip(rules, rule.text, "its parenthesis is never closed");
		}
	}
	return names_commands;
}

void
rules_from_gemini_settings(struct client_rules *rules, const json_t *settings)
{
	static const struct {
		const char *key;
		enum verdict verdict;
		double priority;
	} lists[] = {
		{ "exclude", VERDICT_DENY, 400 },
		{ "confirmationRequired", VERDICT_CONFIRM, 350 },
		{ "allowed", VERDICT_ALLOW, 300 },
		{ "core", VERDICT_ALLOW, 250 },
	};

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const json_t *list =
		    json_object_get(json_object_get(settings, "tools"), lists[i].key);
		struct client_rule rule = { .verdict = lists[i].verdict,
			.rank = GEMINI_USER + lists[i].priority / PRIORITIES,
			.text = arena_printf(&rules->arena, "tools.%s", lists[i].key) };

		if (!add_tool_list(rules, list, rule) || rule.verdict != VERDICT_ALLOW)
			continue;
		/* To allow some commands there is to deny the rest. */
		rule.verdict = VERDICT_DENY;
		rule.rank -= 10.0 / PRIORITIES;
		wildcard_add_command(rules, rule, "*", WILDCARD_CLAUDE);
	}
}
