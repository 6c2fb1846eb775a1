/* OpenCode's `permission`: by tool and then by pattern, where the last match wins. */
#include <fnmatch.h>

#include "cli/setup/rules/formats.h"
#include "cli/setup/rules/wildcard.h"
#include "lib/format/front_matter.h"
#include "lib/text.h"

#define FOR_ONE_AGENT "it is for one agent, and a policy cannot tell them apart"

static void
add_pattern(struct client_rules *rules, const char *pattern, const json_t *value)
{
	const char *action = json_string_value(value);
	struct client_rule rule = { .rank = (double)rules->count,
		.text = arena_printf(
		    &rules->arena, "\"%s\": \"%s\"", pattern, action != NULL ? action : "…") };

	rule.verdict = text_equal(action, "deny") ? VERDICT_DENY
	    : text_equal(action, "ask")           ? VERDICT_CONFIRM
						  : VERDICT_ALLOW;
	if (rule.verdict == VERDICT_ALLOW && !text_equal(action, "allow"))
		client_rules_skip(rules, rule.text, "it is none of allow, ask and deny");
	else
		wildcard_add_command(rules, rule, pattern, WILDCARD_OPENCODE);
}

static void
add_patterns(struct client_rules *rules, json_t *patterns)
{
	const char *pattern;
	json_t *value;

	if (!json_is_object(patterns))
		add_pattern(rules, "*", patterns);
	json_object_foreach(patterns, pattern, value)
		add_pattern(rules, pattern, value);
}

static bool
restricts(json_t *permission)
{
	const char *pattern;
	json_t *value;

	json_object_foreach(permission, pattern, value)
		if (!text_equal(json_string_value(value), "allow"))
			return true;
	return json_is_string(permission) && !text_equal(json_string_value(permission), "allow");
}

static void
note_agents(struct client_rules *rules, const json_t *config, const char *key)
{
	const char *name;
	json_t *agent;

	json_object_foreach(json_object_get(config, key), name, agent)
		if (restricts(json_object_get(json_object_get(agent, "permission"), "bash")))
			client_rules_skip(rules,
			    arena_printf(&rules->arena, "%s.%s.permission.bash", key, name),
			    FOR_ONE_AGENT);
}

void
rules_from_opencode(struct client_rules *rules, const json_t *config)
{
	json_t *permission = json_object_get(config, "permission"), *patterns;
	const char *tool;

	if (json_is_string(permission))
		add_patterns(rules, permission);
	json_object_foreach(permission, tool, patterns)
		if (fnmatch(tool, "bash", 0) == 0)
			add_patterns(rules, patterns);
	if (restricts(json_object_get(permission, "external_directory")))
		client_rules_skip(rules, "permission.external_directory",
		    "it no longer sees a command's paths; write rules with `outside: true` for it");
	note_agents(rules, config, "agent");
	note_agents(rules, config, "mode");
}

void
rules_from_opencode_agent(struct client_rules *rules, const char *text)
{
	struct node front = { 0 };
	struct error err;

	if (front_matter_parse("line", text, &front, &err) == NULL) {
		client_rules_skip(rules, "every rule", err.message);
	} else {
		json_t *agent = node_to_json(&front);

		if (restricts(json_object_get(json_object_get(agent, "permission"), "bash")))
			client_rules_skip(rules, "permission.bash", FOR_ONE_AGENT);
		json_decref(agent);
	}
	node_clear(&front);
}
