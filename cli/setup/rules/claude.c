/* Rules such as Bash(git push:*) and Read(./.env). */
#include "cli/setup/rules/formats.h"
#include "cli/setup/rules/wildcard.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "policy/shell/names.h"

struct places {
	const char *base, *home;
};

static void
add_path(struct client_rules *rules, struct client_rule rule, const char *pattern,
    const struct places *places)
{
	if (*pattern == '!') {
		client_rules_skip(rules, rule.text,
		    "it is an exception, so the rules on paths before it also hold for this one");
		return;
	}
	if (text_starts_with(pattern, "//"))
		pattern++;
	else if (*pattern == '/')
		pattern = arena_printf(
		    &rules->arena, "%s%s", places->base != NULL ? places->base : ".", pattern);
	else if (text_starts_with(pattern, "./"))
		pattern += strlen("./");
	/* A policy knows a path as ~/… also where it lies in the workspace. */
	if (*pattern == '/' && !text_equal(places->home, "/") &&
	    path_is_within(pattern, places->home))
		pattern = arena_printf(&rules->arena, "~/%s",
		    pattern + strlen(places->home) + (pattern[strlen(places->home)] == '/'));
	wildcard_add_path(rules, rule, pattern);
}

static void
add_entry(
    struct client_rules *rules, enum verdict verdict, const char *text, const struct places *places)
{
	struct client_rule rule = { .verdict = verdict, .text = text };
	size_t length = strcspn(text, "( ");
	char *tool = text_to_lower(arena_copy(&rules->arena, text, length));
	bool is_shell = name_in("bash shell *", tool);

	/* The client still sees the calls of its other tools as they are. */
	if (!is_shell && (!name_in("read edit", tool) || text[length] == '\0'))
		return;
	if (text[length] != '\0' && (text[length] != '(' || !text_ends_with(text, ")"))) {
		client_rules_skip(rules, text, "it does not have the form Tool(pattern)");
		return;
	}
	const char *inner = text[length] == '\0'
	    ? ""
	    : arena_copy(&rules->arena, text + length + 1, strlen(text) - length - 2);
	char *pattern = text_trimmed(inner);

	rule.subject = text_equal(tool, "read") ? RULE_ON_READ : RULE_ON_WRITE;
	if (is_shell)
		wildcard_add_command(
		    rules, rule, *pattern != '\0' ? pattern : "*", WILDCARD_CLAUDE);
	else
		add_path(rules, rule, pattern, places);
	free(pattern);
}

static void
add_list(struct client_rules *rules, const json_t *permissions, const char *key,
    enum verdict verdict, const struct places *places)
{
	json_t *list = json_object_get(permissions, key), *entry;
	const char *name = arena_printf(&rules->arena, "permissions.%s", key);
	size_t index;

	if (list != NULL && !json_is_array(list) && !json_is_null(list))
		client_rules_skip(rules, name, "it is not a list");
	json_array_foreach(list, index, entry) {
		if (!json_is_string(entry)) {
			client_rules_skip(rules, name, "one of its items is not a string");
			continue;
		}
		char *text = text_trimmed(json_string_value(entry));

		add_entry(rules, verdict, text, places);
		free(text);
	}
}

void
rules_from_claude(
    struct client_rules *rules, const json_t *settings, const char *base, const char *home)
{
	const json_t *permissions = json_object_get(settings, "permissions");
	const struct places places = { base, home };

	add_list(rules, permissions, "deny", VERDICT_DENY, &places);
	add_list(rules, permissions, "ask", VERDICT_CONFIRM, &places);
}
