#include "policy/examples.h"

#include <string.h>

#include "policy/eval/call.h"

static const struct param *
find_param(const struct tool *tool, const char *name)
{
	for (const struct param *param = tool != NULL ? tool->params : NULL;
	     param != NULL && param->name != NULL; param++)
		if (strcmp(param->name, name) == 0)
			return param;
	return NULL;
}

/* YAML's scalars are all text here, so the parameter's kind tells a flag from the word "true". */
static json_t *
read_arguments(const struct node *node, const struct tool *tool)
{
	json_t *arguments = node_to_json(node);

	for (size_t i = 0; node->kind == NODE_MAP && i < node->count; i++) {
		const struct param *param = find_param(tool, node->items[i].key);
		bool flag;

		if (param != NULL && node_to_bool(&node->items[i], &flag) &&
		    (param->kind == PARAM_BOOL || param->kind == PARAM_USE_SHELL ||
			param->kind == PARAM_SANDBOX))
			json_object_set_new(arguments, param->name, json_boolean(flag));
	}
	return arguments;
}

/* Plain text is a shell line; or, for a rule about tools that take none, a path. */
static json_t *
question_from_text(const struct rule *rule, const char *text, struct policy_question *question)
{
	static const enum param_kind kinds[] = { PARAM_SHELL, PARAM_PATH, PARAM_DIRECTORY,
		PARAM_KEYS };
	struct pattern_budget budget = { 0 };
	const struct tool *tool;

	for (size_t k = 0; k < COUNT_OF(kinds); k++) {
		for (size_t i = 0; (tool = catalog_at(i)) != NULL; i++) {
			const struct param *param = tool_param(tool, kinds[k]);

			if (param == NULL || !rule_name_holds(rule->tool, tool->name, &budget) ||
			    (rule->any_tool && (tool->traits & TOOL_INTERNAL)))
				continue;
			question->tool = tool;
			question->tool_name = tool->name;
			return json_build("{so}", param->name, json_text(text));
		}
	}
	return json_build("{so}", "command", json_text(text));
}

static const char *
text_of(const struct node *map, const char *key)
{
	const struct node *node = node_find(map, key);

	return node != NULL ? node->text : NULL;
}

static json_t *
question_from_call(const struct node *example, struct policy_question *question)
{
	const struct node *arguments = node_find(example, "arguments");

	question->tool_name = text_of(example, "tool");
	question->workspace = text_of(example, "workspace");
	question->caller = text_of(example, "caller");
	size_t known = (question->tool_name != NULL) + (question->workspace != NULL) +
	    (question->caller != NULL) + (arguments != NULL && arguments->kind == NODE_MAP);
	if (question->tool_name == NULL || known != example->count)
		return NULL;
	question->tool = catalog_find(question->tool_name);
	return arguments != NULL ? read_arguments(arguments, question->tool) : json_build("{}");
}

static int
check_reach(const struct eval *eval, const struct rule *rule, int line, struct error *err)
{
	for (const struct part *part = eval->parts; part != NULL; part = part->next)
		if (part->rule == rule)
			return 0;

	const struct part *part = eval_deciding_part(eval);
	if (part->rule != NULL)
		return rule_file_error(eval->policy, line, err,
		    "this example does not reach rule %d: rule %d, at line %d, gives it %s",
		    rule->number, part->rule->number, part->rule->line,
		    verdict_name(part->verdict));
	return rule_file_error(eval->policy, line, err,
	    "this example does not reach rule %d: it gets %s (%s)", rule->number,
	    verdict_name(part->verdict), part->reason);
}

static int
check_example(const struct policy *policy, const struct rule *rule, const struct node *example,
    struct error *err)
{
	struct policy_question question = { 0 };
	struct eval eval;
	json_t *arguments = NULL;

	if (example->kind == NODE_TEXT)
		arguments = question_from_text(rule, example->text, &question);
	else if (example->kind == NODE_MAP)
		arguments = question_from_call(example, &question);
	if (arguments == NULL)
		return rule_file_error(policy, example->line, err,
		    "an example is a command in quotes, or {tool, arguments, workspace, caller}");

	/* Without the tool's declaration nothing tells which arguments are paths. */
	int status = 0;
	if (question.tool != NULL || rule->command != NULL || !rule_is_explicit(rule)) {
		question.arguments = arguments;
		call_judge(&eval, policy, &question, rule);
		status = check_reach(&eval, rule, example->line, err);
		eval_clear(&eval);
	}
	json_decref(arguments);
	return status;
}

int
examples_check(const struct policy *policy, const struct node *rules, struct error *err)
{
	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct node *examples = node_find(&rules->items[i], "examples");

		if (examples != NULL && examples->kind != NODE_LIST)
			return rule_file_error(
			    policy, examples->line, err, "examples must be a list");
		for (size_t k = 0; examples != NULL && k < examples->count; k++)
			if (check_example(policy, &policy->rules[i], &examples->items[k], err) ==
			    -1)
				return -1;
	}
	return 0;
}
