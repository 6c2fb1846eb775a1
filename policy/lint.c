/* What can be told from the rules alone: warnings, and which tools can ever be allowed. */
#include "lib/text.h"
#include "policy/eval/call.h"
#include "policy/judge.h"
#include "policy/rules/rule.h"
#include "policy/shell/names.h"
#include "policy/typos.h"
#include "protocol/hooks.h"

/* Rules are compared in pairs, and later ones only looked at by themselves. */
#define MAX_RULES_LINTED 500
#define MAX_WARNINGS 1000
#define PLAIN LOWER UPPER DIGITS "_-/ ="

static const char *const shell_tools[] = { "terminal_exec", "agent_execute_command" };

static bool
rule_is_for(const struct rule *rule, const char *tool_name)
{
	struct pattern_budget budget = { 0 };

	return pattern_admits(rule->tool, tool_name, &budget);
}

/* False if the rule looks for something that no call of this tool has. */
static bool
rule_can_hold(const struct rule *rule, const char *tool_name)
{
	const struct tool *tool = catalog_find(tool_name);

	if ((rule->contained || rule->closed) && !call_has_level(tool) &&
	    (tool != NULL || rule->action == VERDICT_ALLOW))
		return false;
	if (!rule_is_explicit(rule))
		return true;
	if (tool == NULL)
		return rule->command != NULL && rule->tool != NULL;
	if (tool_param(tool, PARAM_SHELL) != NULL || (tool->traits & TOOL_RUNS_CODE))
		return true;
	if (rule->command != NULL || rule->reads_service ||
	    (rule->read_only == WANT_TRUE && rule->any_tool))
		return false;
	return tool_param(tool, PARAM_PATH) != NULL || tool_param(tool, PARAM_DIRECTORY) != NULL ||
	    (rule->path == NULL && rule->outside != WANT_TRUE && !rule->guarded && !rule->scratch &&
		!rule->tracked && rule->secret != WANT_TRUE);
}

/* With `caller` NULL, for any caller. */
static const struct rule *
first_not_denying(const struct policy *policy, const char *tool_name, const char *caller)
{
	struct pattern_budget budget = { 0 };

	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct rule *rule = &policy->rules[i];

		if (!rule_is_for(rule, tool_name) ||
		    (caller != NULL && !pattern_admits(rule->caller, caller, &budget)))
			continue;
		if (rule->action != VERDICT_DENY && !rule->only_tightens &&
		    rule_can_hold(rule, tool_name))
			return rule;
		if (rule->action == VERDICT_DENY && !rule_is_explicit(rule) && !rule->contained &&
		    rule->argument_count == 0 && rule->workspace == NULL && rule->client == NULL &&
		    (caller != NULL || rule->caller == NULL))
			return NULL;
	}
	return NULL;
}

bool
policy_may_admit(const struct policy *policy, const char *tool_name, const char *caller)
{
	return first_not_denying(policy, tool_name, caller != NULL ? caller : "") != NULL;
}

/* A regex that is only an alternation of plain words, as in ^git (push|pull)\b, taken apart. */
struct alternation {
	bool anchored;
	const char *start; /* before the parentheses */
	int start_length;
	const char *words; /* with | between them */
	size_t length;
	const char *ending;
};

static bool
read_alternation(const char *regex, struct alternation *alternation)
{
	alternation->anchored = *regex == '^';
	regex += alternation->anchored;

	size_t plain = strspn(regex, PLAIN);
	bool grouped = regex[plain] == '(' && strcmp(regex + plain, "( |$)") != 0;
	alternation->start = regex;
	alternation->start_length = grouped ? (int)plain : 0;
	alternation->words = regex + alternation->start_length + grouped;
	alternation->length = strspn(alternation->words, PLAIN "|");
	alternation->ending = alternation->words + alternation->length;
	if (grouped && *alternation->ending++ != ')')
		return false;
	if (!grouped && memchr(alternation->words, '|', alternation->length) != NULL &&
	    (alternation->anchored || *alternation->ending != '\0'))
		return false;
	return alternation->length > 0 &&
	    (*alternation->ending == '\0' || name_in("$ \\b", alternation->ending) ||
		strcmp(alternation->ending, "( |$)") == 0);
}

/* The next of its commands, as a new string, or NULL. `*at` starts at the words. */
static char *
next_alternative(const struct alternation *alternation, const char **at)
{
	const char *word = *at, *end = alternation->words + alternation->length;

	if (word >= end)
		return NULL;

	const char *bar = memchr(word, '|', (size_t)(end - word));
	int length = (int)((bar != NULL ? bar : end) - word);

	*at = word + length + 1;
	return xasprintf("%.*s%.*s", alternation->start_length, alternation->start, length, word);
}

/* Whether `earlier` matches all that `later` does, as far as that is plain to see. */
static bool
pattern_covers(const struct pattern *earlier, const struct pattern *later, bool whole)
{
	struct pattern_budget budget = { 0 };
	struct alternation alternation;

	if (earlier == NULL || (whole && name_in(".* .+", pattern_text(earlier))))
		return true;
	if (later == NULL)
		return false;
	if (name_in(".* .+ . ^ ^.*", pattern_text(earlier)) && !whole)
		return true;
	if (strcmp(pattern_text(earlier), pattern_text(later)) == 0)
		return true;
	if (!read_alternation(pattern_text(later), &alternation) ||
	    (!whole && !alternation.anchored && strchr(pattern_text(earlier), '^') != NULL))
		return false;

	bool covered = true;
	const char *at = alternation.words;
	for (char *word; covered && (word = next_alternative(&alternation, &at)) != NULL;) {
		char *sample = xasprintf("%s%s", word, *alternation.ending == '\0' ? "x" : " x");

		covered = pattern_found(earlier, word, strlen(word), &budget) &&
		    (whole || *alternation.ending == '$' ||
			pattern_found(earlier, sample, strlen(sample), &budget));
		free(sample);
		free(word);
	}
	return covered;
}

static bool
arguments_cover(const struct rule *earlier, const struct rule *later)
{
	for (size_t i = 0; i < earlier->argument_count; i++) {
		bool covered = false;

		for (size_t j = 0; j < later->argument_count; j++)
			covered |=
			    strcmp(earlier->arguments[i].name, later->arguments[j].name) == 0 &&
			    pattern_covers(
				earlier->arguments[i].pattern, later->arguments[j].pattern, false);
		if (!covered)
			return false;
	}
	return true;
}

static bool
rule_covers(const struct rule *earlier, const struct rule *later)
{
	/* An allow needs every path to match and the others only one, so `later` is wider. */
	if (rule_looks_at_paths(earlier) && earlier->action == VERDICT_ALLOW &&
	    later->action != VERDICT_ALLOW)
		return false;
	if ((earlier->contained && !later->contained) || (earlier->closed && !later->closed) ||
	    (earlier->guarded && !later->guarded) || (earlier->tracked && !later->tracked) ||
	    (earlier->scratch && !later->scratch) ||
	    (earlier->reads_service && !later->reads_service) ||
	    (earlier->secret != WANT_EITHER && earlier->secret != later->secret) ||
	    (earlier->contained && earlier->action == VERDICT_ALLOW &&
		later->action != VERDICT_ALLOW))
		return false;
	return (earlier->outside == WANT_EITHER || earlier->outside == later->outside) &&
	    (earlier->read_only == WANT_EITHER ||
		(earlier->read_only == later->read_only && earlier->any_tool == later->any_tool)) &&
	    pattern_covers(earlier->tool, later->tool, true) &&
	    pattern_covers(earlier->workspace, later->workspace, true) &&
	    pattern_covers(earlier->caller, later->caller, true) &&
	    pattern_covers(earlier->client, later->client, true) &&
	    pattern_covers(earlier->command, later->command, false) &&
	    pattern_covers(earlier->path, later->path, false) && arguments_cover(earlier, later);
}

static void
warn(json_t *warnings, const struct rule *rule, char *text_take)
{
	char *line = xasprintf("%s:%d: warning: %s", rule->file, rule->line, text_take);

	json_array_append_new(warnings, json_text(line));
	free(line);
	free(text_take);
}

static void
check_reachable(json_t *warnings, const struct policy *policy, const struct rule *rule)
{
	for (const struct rule *earlier = policy->rules; earlier < rule; earlier++) {
		if (!earlier->only_tightens && rule_covers(earlier, rule)) {
			warn(warnings, rule,
			    xasprintf(
				"rule %d can never be reached: rule %d, at %s%s%d, matches first",
				rule->number, earlier->number, earlier->is_own ? "" : earlier->file,
				earlier->is_own ? "line " : ":", earlier->line));
			return;
		}
	}
}

static bool
is_denied_too(const struct policy *policy, const struct rule *rule, const char *tool_name)
{
	if (!rule_is_explicit(rule))
		return first_not_denying(policy, tool_name, NULL) == NULL;
	for (size_t i = 0; i < policy->rule_count && i < MAX_RULES_LINTED; i++) {
		const struct rule *other = &policy->rules[i];

		if (other->action == VERDICT_DENY && other->command != NULL &&
		    rule_is_for(other, tool_name) &&
		    pattern_covers(other->command, rule->command, false))
			return true;
	}
	return false;
}

static void
check_deny_is_whole(json_t *warnings, const struct policy *policy, const struct rule *rule)
{
	if (rule->action != VERDICT_DENY || rule->argument_count > 0)
		return;
	for (size_t i = 0; i < COUNT_OF(shell_tools); i++) {
		const char *named = shell_tools[i], *other = shell_tools[1 - i];

		if (rule_is_for(rule, named) && !rule_is_for(rule, other) &&
		    !is_denied_too(policy, rule, other))
			warn(warnings, rule,
			    xasprintf(
				"rule %d denies this for %s only, but %s runs commands too; name both%s",
				rule->number, named, other,
				rule->command != NULL ? ", or leave tool out" : ""));
	}
}

/* As with a `command` for terminal_input. */
static bool
is_dead(const struct policy *policy, const struct rule *rule)
{
	return policy->backend == NULL && rule->tool != NULL &&
	    catalog_find(pattern_text(rule->tool)) != NULL &&
	    !rule_can_hold(rule, pattern_text(rule->tool));
}

/* PCRE2 counts a leading .* as an anchor. Alone, it is meant to allow everything. */
static bool
starts_anywhere(const struct pattern *command)
{
	const char *regex = pattern_text(command);

	return !pattern_is_anchored(command) || (text_starts_with(regex, ".*") && regex[2] != '\0');
}

static void
check_alone(json_t *warnings, const struct policy *policy, const struct rule *rule)
{
	struct error typo;

	if (typos_find_in_names(policy, rule, &typo) != TYPO_NONE)
		warn(warnings, rule, xasprintf("rule %d: %s", rule->number, typo.message));
	else if (is_dead(policy, rule))
		warn(warnings, rule,
		    xasprintf("rule %d never holds, since %.200s takes no %s", rule->number,
			pattern_text(rule->tool),
			rule->command != NULL || rule->contained || rule->reads_service ? "command"
											: "path"));
	if (rule->action == VERDICT_ALLOW && rule->command != NULL &&
	    starts_anywhere(rule->command))
		warn(warnings, rule,
		    xasprintf(
			"rule %d is not anchored, so it allows any command that holds this text, also after sudo; start it with ^, and group alternatives as ^(a|b)",
			rule->number));
}

static bool
leaves_containment(const struct policy *policy, const char *command)
{
	json_t *arguments = json_build("{s:o}", "command", json_text(command));
	struct judgement judgement;

	policy_judge(policy,
	    &(struct policy_question){ .tool_name = shell_tools[0],
		.tool = catalog_find(shell_tools[0]),
		.arguments = arguments },
	    &judgement);

	bool leaves = judgement.verdict != VERDICT_DENY && !judgement.contained;
	judgement_clear(&judgement);
	json_decref(arguments);
	return leaves;
}

/* Whether the regex plainly names only commands that the policy runs sandboxed, as git push. */
static bool
names_sandboxed_commands(const struct policy *policy, const char *regex)
{
	struct alternation alternation;
	bool all = true;

	/* What follows the first words only narrows them, unless it is another alternative. */
	if (!read_alternation(regex, &alternation)) {
		const char *start = regex + (*regex == '^'), *end = start + strspn(start, PLAIN);

		if (is_one_of(*end, "?*{") || strchr(regex, '|') != NULL)
			return false;
		alternation = (struct alternation){
			.start = start, .words = start, .length = (size_t)(end - start)
		};
	}
	const char *at = alternation.words;
	for (char *command; all && (command = next_alternative(&alternation, &at)) != NULL;) {
		all = leaves_containment(policy, command);
		free(command);
	}
	return all && alternation.length > 0;
}

/* Whether it holds for whatever it is tried on, as far as paths, callers and arguments go. */
static bool
has_no_conditions(const struct rule *rule)
{
	return rule->any_command && !rule_looks_at_paths(rule) && rule->read_only == WANT_EITHER &&
	    !rule->reads_service && !rule_names_a_source(rule) && rule->argument_count == 0;
}

/* What a rule does to those of the extended policy. True if it hides all of them on commands. */
static bool
check_above_base(json_t *warnings, const struct policy *policy, const struct rule *rule)
{
	if (rule->only_tightens ||
	    (!rule_is_for(rule, shell_tools[0]) && !rule_is_for(rule, shell_tools[1])))
		return false;
	if (has_no_conditions(rule) && (rule->any_tool || rule->action != VERDICT_DENY)) {
		bool hides_all = rule->any_tool && rule->command == NULL && !rule->contained;

		/* It asks about what the borrowed restrictions have left. */
		if (!hides_all && policy->lenders != NULL && rule->action == VERDICT_CONFIRM)
			return false;
		warn(warnings, rule,
		    xasprintf(
			"rule %d matches every %s, so it hides %s of %s, also those that deny; narrow it, or remove it",
			rule->number, hides_all ? "call" : "command",
			hides_all ? "all the rules" : "the rules on commands", policy->base->name));
		return rule->any_tool;
	}
	if (!policy->base->contains || rule->action == VERDICT_DENY || rule->contained ||
	    rule->means_sandboxed || rule->closed || rule->reads_service ||
	    (rule->command != NULL &&
		names_sandboxed_commands(policy->base, pattern_text(rule->command))))
		return false;
	warn(warnings, rule,
	    xasprintf(
		"%srule %d runs the command outside containment, with your keys and the network; add `contained: true` to its match, or `sandboxed: true` beside its action if it needs them",
		rule->action == VERDICT_CONFIRM ? "after a yes, " : "", rule->number));
	return false;
}

static void
check_client(json_t *warnings, const struct rule *rule)
{
	static const char *const clients[] = { HOOKS_CLIENTS };
	struct buf text = { 0 };

	if (typos_client_of(rule) != NULL)
		return;
	buf_printf(&text, "%.200s matches no client; their names are:", pattern_text(rule->client));
	for (size_t i = 0; i < COUNT_OF(clients); i++)
		buf_printf(&text, " %s", clients[i]);
	warn(warnings, rule, buf_take(&text));
}

/* Each file of the chain is looked at without those above it, which may override its rules. */
static void
check_own_rules(json_t *warnings, const struct policy *policy)
{
	bool reaches_base = policy->base != NULL;

	for (size_t i = 0; i < policy->rule_count && json_array_size(warnings) < MAX_WARNINGS;
	     i++) {
		if (!policy->rules[i].is_own)
			continue;
		check_alone(warnings, policy, &policy->rules[i]);
		check_client(warnings, &policy->rules[i]);
		if (i >= MAX_RULES_LINTED)
			continue;
		check_reachable(warnings, policy, &policy->rules[i]);
		check_deny_is_whole(warnings, policy, &policy->rules[i]);
		if (reaches_base && check_above_base(warnings, policy, &policy->rules[i]))
			reaches_base = false;
	}
	if (policy->base != NULL && !policy->base->is_builtin)
		check_own_rules(warnings, policy->base);
}

json_t *
policy_warnings(const struct policy *policy)
{
	json_t *warnings = xcheck(json_array());

	check_own_rules(warnings, policy);

	const struct rule *exec = first_not_denying(policy, "terminal_exec", NULL);
	if (exec != NULL && first_not_denying(policy, "terminal_create", NULL) == NULL)
		warn(warnings, exec,
		    xstrdup(
			"terminal_exec is allowed but terminal_create is denied, so a caller cannot open a terminal to use; add a rule that allows it"));
	return warnings;
}
