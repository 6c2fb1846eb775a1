/* The rules as JSON, for showing. */
#include "policy/policy.h"
#include "policy/rules/rule.h"

static void
add_pattern(json_t *map, const char *key, const struct pattern *pattern)
{
	if (pattern != NULL)
		json_object_set_new(map, key, json_text(pattern_text(pattern)));
}

static void
add_wanted(json_t *map, const char *key, enum wanted wanted)
{
	if (wanted != WANT_EITHER)
		json_object_set_new(map, key, json_boolean(wanted == WANT_TRUE));
}

static void
add_true(json_t *map, const char *key, bool is_set)
{
	add_wanted(map, key, is_set ? WANT_TRUE : WANT_EITHER);
}

static json_t *
match_of(const struct rule *rule)
{
	json_t *match = xcheck(json_object());

	add_pattern(match, "tool", rule->tool);
	add_pattern(match, "workspace", rule->workspace);
	add_pattern(match, "caller", rule->caller);
	add_pattern(match, "client", rule->client);
	add_pattern(match, "command", rule->command);
	add_pattern(match, "path", rule->path);
	add_wanted(match, "outside", rule->outside);
	add_true(match, "closed", rule->closed);
	add_true(match, "guarded", rule->guarded);
	add_true(match, "scratch", rule->scratch);
	add_true(match, "tracked", rule->tracked);
	add_wanted(match, "secret", rule->secret);
	add_wanted(match, "read_only", rule->read_only);
	add_true(match, "reads_service", rule->reads_service);
	add_true(match, "contained", rule->contained);
	if (rule->argument_count > 0)
		json_object_set_new(match, "arguments", json_object());
	for (size_t i = 0; i < rule->argument_count; i++)
		add_pattern(json_object_get(match, "arguments"), rule->arguments[i].name,
		    rule->arguments[i].pattern);
	return match;
}

json_t *
policy_outline(const struct policy *policy)
{
	json_t *rules = json_array();

	for (size_t i = 0; i < policy_rule_count(policy); i++) {
		const struct rule *rule = &policy->rules[i];

		json_array_append_new(rules,
		    json_build("{s:i, s:o, s:i, s:s, s:o, s:b, s:o}", "number", rule->number,
			"file", json_text(rule->file), "line", rule->line, "action",
			verdict_name(rule->action), "reason", json_text(rule->reason), "remember",
			!rule->always_asks, "match", match_of(rule)));
	}
	return rules;
}
