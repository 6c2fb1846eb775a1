/* A rule's examples, each of which must reach it. */
#include "policy/eval/call.h"
#include "policy/loading.h"
#include "protocol/tools/arguments.h"

/* YAML's scalars are all text here, so the parameter's kind tells a flag from the word "true". */
static json_t *
example_arguments(const struct node *node, const struct tool *tool)
{
	json_t *arguments = node_to_json(node);

	for (size_t i = 0; tool != NULL && i < node->count; i++) {
		const struct param *param = arguments_find(tool, node->items[i].key);
		bool flag;

		if (param != NULL && node_to_bool(&node->items[i], &flag) &&
		    (param->kind == PARAM_BOOL || param->kind == PARAM_USE_SHELL ||
			param->kind == PARAM_SANDBOX || param->kind == PARAM_CONTAINED))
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

			if (param == NULL || !pattern_admits(rule->tool, tool->name, &budget) ||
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
text_at(const struct node *map, const char *key)
{
	const struct node *node = node_find(map, key);

	return node != NULL ? node->text : NULL;
}

static json_t *
question_from_call(const struct node *example, struct policy_question *question)
{
	const struct node *arguments = node_find(example, "arguments");

	question->tool_name = text_at(example, "tool");
	question->workspace = text_at(example, "workspace");
	question->caller = text_at(example, "caller");
	question->client = text_at(example, "client");
	size_t known = (question->tool_name != NULL) + (question->workspace != NULL) +
	    (question->caller != NULL) + (question->client != NULL) +
	    (arguments != NULL && arguments->kind == NODE_MAP);
	if (question->tool_name == NULL || known != example->count)
		return NULL;
	question->tool = catalog_find(question->tool_name);
	return arguments != NULL ? example_arguments(arguments, question->tool) : json_build("{}");
}

static int
check_parts(const struct eval *eval, const struct rule *rule, int line, struct error *err)
{
	for (const struct part *part = eval->parts; part != NULL; part = part->next)
		if (part->rule == rule)
			return 0;

	const struct part *part = eval_deciding_part(eval);
	if (part->rule != NULL)
		return policy_fail_at(eval->policy, line, err,
		    "this example does not reach rule %d: rule %d, at %s%s%d, gives it %s",
		    rule->number, part->rule->number, part->rule->is_own ? "" : part->rule->file,
		    part->rule->is_own ? "line " : ":", part->rule->line,
		    verdict_name(part->verdict));
	return policy_fail_at(eval->policy, line, err,
	    "this example does not reach rule %d: it gets %s (%s)", rule->number,
	    verdict_name(part->verdict), part->reason);
}

static int
check_reach(const struct policy *policy, const struct policy_question *question, enum pass pass,
    const struct rule *rule, int line, struct error *err)
{
	struct eval eval;

	call_judge(&eval, policy, question, pass, rule);
	int status = check_parts(&eval, rule, line, err);
	eval_clear(&eval);
	return status;
}

static int
check_example(const struct policy *policy, const struct rule *rule,
    const struct policy_question *question, int line, struct error *err)
{
	/* Without the tool's declaration nothing tells which arguments are paths. */
	if (question->tool == NULL && rule->command == NULL && rule_is_explicit(rule))
		return 0;

	int status = check_reach(policy, question, PASS_CONTAINED, rule, line, err);
	/* A rule below the contained ones is for the lines that those do not decide. */
	if (status == -1 && policy->contains && !rule->contained)
		status = check_reach(policy, question, PASS_SANDBOXED, rule, line, err);
	return status;
}

static int
read_example(const struct policy *policy, struct rule *rule, const struct node *example,
    bool checks, struct error *err)
{
	struct policy_question question = { 0 };
	json_t *arguments = NULL;

	if (example->kind == NODE_TEXT)
		arguments = question_from_text(rule, example->text, &question);
	else if (example->kind == NODE_MAP)
		arguments = question_from_call(example, &question);
	if (arguments == NULL)
		return policy_fail_at(policy, example->line, err,
		    "an example is a command in quotes, or {tool, arguments, workspace, caller, client}");
	question.arguments = arguments;
	json_array_append_new(rule->examples,
	    json_build("{s:s*, s:o, s:s*, s:s*, s:s*}", "tool", question.tool_name, "arguments",
		arguments, "workspace", question.workspace, "caller", question.caller, "client",
		question.client));
	return checks ? check_example(policy, rule, &question, example->line, err) : 0;
}

int
examples_read(const struct policy *policy, struct rule *rule, const struct node *list, bool checks,
    struct error *err)
{
	if (list == NULL)
		return 0;
	if (list->kind != NODE_LIST)
		return policy_fail_at(policy, list->line, err, "examples must be a list");
	rule->examples = xcheck(json_array());
	for (size_t i = 0; i < list->count; i++)
		if (read_example(policy, rule, &list->items[i], checks, err) == -1)
			return -1;
	return 0;
}
