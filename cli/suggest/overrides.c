#include "cli/suggest/overrides.h"

#include <string.h>

#include "lib/text.h"
#include "protocol/link.h"

static bool
is_firm(const struct rule *rule)
{
	return rule->action == VERDICT_DENY || rule->always_asks;
}

static bool
is_found(const struct pattern *pattern, const char *text)
{
	struct pattern_budget budget = { 0 };

	return pattern_found(pattern, text, strlen(text), &budget) || budget.spent;
}

static bool
admits(const struct pattern *pattern, const char *name)
{
	struct pattern_budget budget = { 0 };

	return pattern_admits(pattern, name, &budget) || budget.spent;
}

static bool
may_match_start(const struct pattern *pattern, const char *start)
{
	struct pattern_budget budget = { 0 };
	char *more = xasprintf("%s ", start);
	bool may = !pattern_is_anchored(pattern) || is_found(pattern, start) ||
	    pattern_may_continue(pattern, more, strlen(more), &budget) || budget.spent;

	free(more);
	return may;
}

static bool
holds_for_any(const json_t *texts, const struct pattern *pattern,
    bool (*holds)(const struct pattern *pattern, const char *text))
{
	for (size_t i = 0; i < json_array_size(texts); i++)
		if (holds(pattern, json_string_value(json_array_get(texts, i))))
			return true;
	return false;
}

static bool
must_hold(const struct rule *rule, const json_t *kind)
{
	bool is_builtin = text_starts_with(rule->file, "built-in ");

	/* The last resort, which every allow rule overrides. */
	if (rule->any_tool && !rule_is_explicit(rule) && rule->argument_count == 0 &&
	    !rule_names_a_source(rule))
		return false;
	/* A whole command is offered only if the default has nothing against it. */
	if (is_firm(rule))
		return !is_builtin || !json_get_bool(kind, "whole", false);
	if (rule->action == VERDICT_ALLOW || is_builtin)
		return false;
	if (json_get_bool(kind, "reads", false))
		return rule->path != NULL;
	return json_get_bool(kind, "foreign", false) &&
	    (rule->argument_count > 0 || rule->command != NULL);
}

static bool
may_share_a_path(const struct rule *rule, const json_t *kind)
{
	if (rule->secret == WANT_TRUE)
		return false;
	if (json_get_bool(kind, "reads", false))
		return rule->read_only != WANT_FALSE;
	return rule->outside != WANT_TRUE;
}

static bool
may_share_a_call(const struct rule *rule, const json_t *kind)
{
	const json_t *starts = json_object_get(kind, "starts");
	const char *host = json_get_text(kind, "host");
	bool is_about_parts = rule->command != NULL || rule_looks_at_paths(rule);

	if (!holds_for_any(json_object_get(kind, "tools"), rule->tool, admits) ||
	    !(admits(rule->caller, CALLER_LOCAL) || admits(rule->caller, CALLER_OPERATOR)))
		return false;
	if (json_get_bool(kind, "foreign", false))
		return !is_about_parts || rule->tool != NULL;
	if (host == NULL)
		return may_share_a_path(rule, kind) &&
		    (rule->command == NULL ||
			holds_for_any(starts, rule->command,
			    json_get_bool(kind, "whole", false) ? is_found : may_match_start));
	for (size_t i = 0; i < rule->argument_count; i++)
		if (text_equal(rule->arguments[i].name, "host") &&
		    !is_found(rule->arguments[i].pattern, host))
			return false;
	return !is_about_parts;
}

const struct rule *
overrides_find(const struct policy *policy, const json_t *kind)
{
	for (size_t i = 0; i < policy->rule_count; i++)
		if (must_hold(&policy->rules[i], kind) && may_share_a_call(&policy->rules[i], kind))
			return &policy->rules[i];
	return NULL;
}

bool
overrides_command_rule(const struct policy *policy, const char *start)
{
	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct rule *rule = &policy->rules[i];

		if (is_firm(rule) && rule->command != NULL && may_match_start(rule->command, start))
			return true;
	}
	return false;
}
