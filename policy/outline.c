#include "policy/outline.h"

#include "policy/rules/rule.h"

static json_t *
text_of(const struct pattern *pattern)
{
	return pattern != NULL ? json_text(pattern_text(pattern)) : NULL;
}

static json_t *
truth_of(enum wanted wanted)
{
	return wanted != WANT_EITHER ? json_boolean(wanted == WANT_TRUE) : NULL;
}

static json_t *
match_of(const struct rule *rule)
{
	json_t *arguments = rule->argument_count > 0 ? json_object() : NULL;

	for (size_t i = 0; i < rule->argument_count; i++)
		json_object_set_new(
		    arguments, rule->arguments[i].name, text_of(rule->arguments[i].pattern));
	return json_build("{s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*}", "tool",
	    text_of(rule->tool), "workspace", text_of(rule->workspace), "caller",
	    text_of(rule->caller), "command", text_of(rule->command), "path", text_of(rule->path),
	    "outside", truth_of(rule->outside), "read_only", truth_of(rule->read_only), "arguments",
	    arguments);
}

json_t *
policy_outline(const struct policy *policy)
{
	json_t *rules = json_array();

	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct rule *rule = &policy->rules[i];

		json_array_append_new(rules,
		    json_build("{s:i, s:i, s:s, s:o, s:o}", "number", rule->number, "line",
			rule->line, "action", verdict_name(rule->action), "reason",
			json_text(rule->reason), "match", match_of(rule)));
	}
	return rules;
}
