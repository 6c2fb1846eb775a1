#include "policy/policy.h"

#include <strings.h>

#include "lib/format/yaml.h"
#include "lib/text.h"
#include "policy/eval/call.h"
#include "policy/shell/names.h"
#include "policy/typos.h"
#include "protocol/tools/arguments.h"

#define MAX_RULES 10000

static int fail_at(const struct policy *policy, int line, struct error *err, const char *format,
    ...) PRINTF_LIKE(4, 5);

/* Fills `err` with "NAME:LINE: …" and returns -1. */
static int
fail_at(const struct policy *policy, int line, struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *cause = xvasprintf(format, args);
	va_end(args);
	error_set(err, ERR_BAD_REQUEST, "%s:%d: %s", policy->name, line > 0 ? line : 1, cause);
	free(cause);
	return -1;
}

/* A misspelt key would silently widen or narrow a rule. */
static int
check_keys(const struct policy *policy, const struct node *map, const char *what, const char *keys,
    struct error *err)
{
	if (map->kind != NODE_MAP)
		return fail_at(
		    policy, map->line, err, "%s must be a map, with keys from: %s", what, keys);
	for (size_t i = 0; i < map->count; i++) {
		const struct node *item = &map->items[i];
		char *key = text_escaped(item->key, 60);

		for (char *at = key; *at != '\0'; at++)
			*at = (char)(is_letter(*at) ? *at | 0x20 : *at);
		bool known = name_in(keys, key), repeated = node_find(map, item->key) != item;
		if (!known)
			fail_at(policy, item->line, err,
			    "unknown key \"%s\" in %s; the keys are: %s", key, what, keys);
		else if (repeated)
			fail_at(policy, item->line, err, "duplicate key \"%s\"", key);
		free(key);
		if (!known || repeated)
			return -1;
	}
	return 0;
}

/* These readers do nothing if `node` is NULL. */
static int
read_text(struct policy *policy, const struct node *node, char **text, struct error *err)
{
	if (node == NULL)
		return 0;
	if (node->kind != NODE_TEXT)
		return fail_at(policy, node->line, err, "%s must be text", node->key);
	*text = arena_printf(&policy->arena, "%s", node->text);
	return 0;
}

static int
read_pattern(const struct policy *policy, const struct node *node, enum regex_subject subject,
    struct pattern **pattern, struct error *err)
{
	if (node == NULL)
		return 0;
	if (node->kind != NODE_TEXT || *node->text == '\0')
		return fail_at(policy, node->line, err,
		    "expected a regex here; put it in single quotes, and write '.*' for anything");
	if (text_ends_with(node->text, "\n") && strstr(node->text, "(?x") == NULL)
		return fail_at(policy, node->line, err,
		    "the regex ends in a newline, so it would hardly ever match; write |- or >- for a block");
	if (typos_check_regex(node->text, subject, err) == 0)
		*pattern = pattern_compile(
		    node->text, subject == SUBJECT_NAME || subject == SUBJECT_ASSIGNMENT, err);
	return *pattern != NULL ? 0 : fail_at(policy, node->line, err, "%s", err->message);
}

static int
read_wanted(
    const struct policy *policy, const struct node *node, enum wanted *wanted, struct error *err)
{
	bool value;

	if (node == NULL)
		return 0;
	if (!node_to_bool(node, &value))
		return fail_at(policy, node->line, err, "%s must be true or false", node->key);
	*wanted = value ? WANT_TRUE : WANT_FALSE;
	return 0;
}

static int
read_true(const struct policy *policy, const struct node *node, bool *value, struct error *err)
{
	if (node != NULL && (!node_to_bool(node, value) || !*value))
		return fail_at(policy, node->line, err,
		    "%s can only be true; otherwise leave it out", node->key);
	return 0;
}

static int
read_arguments(struct policy *policy, const struct node *node, struct rule *rule, struct error *err)
{
	if (node == NULL)
		return 0;
	if (node->kind != NODE_MAP || node->count == 0)
		return fail_at(
		    policy, node->line, err, "arguments must map each argument's name to a regex");
	rule->arguments = ARENA_ARRAY(&policy->arena, struct argument_test, node->count);
	for (size_t i = 0; i < node->count; i++) {
		struct argument_test *test = &rule->arguments[rule->argument_count++];

		test->name = arena_printf(&policy->arena, "%s", node->items[i].key);
		if (read_pattern(policy, &node->items[i], SUBJECT_ARGUMENT, &test->pattern, err) ==
		    -1)
			return -1;
	}
	return 0;
}

static int
read_match(struct policy *policy, const struct node *match, struct rule *rule, struct error *err)
{
	struct pattern_budget budget = { 0 };

	if (check_keys(policy, match, "match",
		"tool workspace caller command path outside closed guarded secret read_only reads_service contained arguments",
		err) == -1 ||
	    read_true(policy, node_find(match, "contained"), &rule->contained, err) == -1 ||
	    read_true(policy, node_find(match, "closed"), &rule->closed, err) == -1 ||
	    read_true(policy, node_find(match, "guarded"), &rule->guarded, err) == -1 ||
	    read_true(policy, node_find(match, "reads_service"), &rule->reads_service, err) == -1 ||
	    read_wanted(policy, node_find(match, "secret"), &rule->secret, err) == -1 ||
	    read_pattern(policy, node_find(match, "tool"), SUBJECT_NAME, &rule->tool, err) == -1 ||
	    read_pattern(
		policy, node_find(match, "workspace"), SUBJECT_NAME, &rule->workspace, err) == -1 ||
	    read_pattern(policy, node_find(match, "caller"), SUBJECT_NAME, &rule->caller, err) ==
		-1 ||
	    read_pattern(
		policy, node_find(match, "command"), SUBJECT_COMMAND, &rule->command, err) == -1 ||
	    read_pattern(policy, node_find(match, "path"), SUBJECT_PATH, &rule->path, err) == -1 ||
	    read_wanted(policy, node_find(match, "outside"), &rule->outside, err) == -1 ||
	    read_wanted(policy, node_find(match, "read_only"), &rule->read_only, err) == -1)
		return -1;
	rule->any_tool = pattern_admits(rule->tool, "no_such_tool", &budget);
	rule->any_command = pattern_admits(rule->command, "no_such_program x", &budget);
	policy->contains |= rule->contained;
	return read_arguments(policy, node_find(match, "arguments"), rule, err);
}

static int
read_action(
    const struct policy *policy, const struct node *action, struct rule *rule, struct error *err)
{
	for (enum verdict verdict = VERDICT_ALLOW; verdict <= VERDICT_DENY; verdict++) {
		if (action->kind == NODE_TEXT &&
		    strcasecmp(action->text, verdict_name(verdict)) == 0) {
			rule->action = verdict;
			return 0;
		}
	}
	return fail_at(policy, action->line, err, "action must be allow, confirm or deny");
}

static int
read_rule(struct policy *policy, const struct node *node, struct rule *rule, struct error *err)
{
	static const char *const verbs[] = { "allows", "asks about", "denies" };

	if (check_keys(policy, node, "a rule", "match action reason remember examples", err) == -1)
		return -1;

	const struct node *match = node_find(node, "match"), *action = node_find(node, "action");
	const struct node *reason = node_find(node, "reason");
	if (match == NULL)
		return fail_at(policy, node->line, err,
		    "the rule has no match; for every call, write match: {tool: '.*'}");
	if (action == NULL)
		return fail_at(
		    policy, node->line, err, "the rule has no action: allow, confirm or deny");
	enum wanted remember = WANT_EITHER;
	rule->file = policy->name;
	rule->line = node->line;
	if (read_match(policy, match, rule, err) == -1 ||
	    read_wanted(policy, node_find(node, "remember"), &remember, err) == -1 ||
	    read_action(policy, action, rule, err) == -1)
		return -1;
	rule->always_asks = remember == WANT_FALSE;
	/* A dead allow rule gives no rights, so it only gets a warning. */
	if (rule->action != VERDICT_ALLOW && typos_find_in_names(policy, rule, err) == TYPO_CERTAIN)
		return fail_at(policy, node_find(match, "tool")->line, err, "%s", err->message);
	if (reason != NULL && reason->kind != NODE_EMPTY)
		return read_text(policy, reason, &rule->reason, err);
	rule->reason =
	    arena_printf(&policy->arena, "rule %d %s it", rule->number, verbs[rule->action]);
	return 0;
}

static int
read_rules(struct policy *policy, const struct node *list, struct error *err)
{
	if (list == NULL || list->kind != NODE_LIST)
		return fail_at(policy, list != NULL ? list->line : 1, err,
		    "a policy needs rules: a list of {match, action}");
	if (list->count > MAX_RULES)
		return fail_at(policy, list->line, err, "more than %d rules", MAX_RULES);
	policy->rules = ARENA_ARRAY(&policy->arena, struct rule, list->count);
	for (size_t i = 0; i < list->count; i++) {
		struct rule *rule = &policy->rules[policy->rule_count++];

		rule->number = (int)policy->rule_count;
		if (read_rule(policy, &list->items[i], rule, err) == -1)
			return -1;
	}
	return 0;
}

static int
read_assignments(struct policy *policy, const struct node *list, struct error *err)
{
	if (list == NULL)
		return 0;
	if (list->kind != NODE_LIST)
		return fail_at(policy, list->line, err,
		    "assignments must be a list of regexes for NAME=value");
	policy->assignments = ARENA_ARRAY(&policy->arena, struct pattern *, list->count);
	for (size_t i = 0; i < list->count; i++)
		if (read_pattern(policy, &list->items[i], SUBJECT_ASSIGNMENT,
			&policy->assignments[policy->assignment_count++], err) == -1)
			return -1;
	return 0;
}

static int
read_backend(struct policy *policy, const struct node *node, struct error *err)
{
	if (node == NULL)
		return 0;

	struct policy_backend *backend = policy->backend =
	    ARENA_NEW(&policy->arena, struct policy_backend);
	backend->line = node->line;
	if (check_keys(policy, node, "backend", "name url path transport token_file", err) == -1 ||
	    read_text(policy, node_find(node, "name"), &backend->name, err) == -1 ||
	    read_text(policy, node_find(node, "url"), &backend->url, err) == -1 ||
	    read_text(policy, node_find(node, "path"), &backend->path, err) == -1 ||
	    read_text(policy, node_find(node, "transport"), &backend->transport, err) == -1 ||
	    read_text(policy, node_find(node, "token_file"), &backend->token_file, err) == -1)
		return -1;
	if (backend->name == NULL || backend->url == NULL || backend->path == NULL)
		return fail_at(policy, node->line, err, "a backend needs a name, a url and a path");
	if (strncasecmp(backend->url, "http://", 7) != 0 &&
	    strncasecmp(backend->url, "https://", 8) != 0)
		return fail_at(policy, node_find(node, "url")->line, err,
		    "url must start with http:// or https://");
	if (backend->path[0] != '/')
		return fail_at(policy, node_find(node, "path")->line, err,
		    "path must start with /, as in /mcp/name");
	if (backend->transport == NULL)
		backend->transport = arena_printf(&policy->arena, "http");
	return 0;
}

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
	size_t known = (question->tool_name != NULL) + (question->workspace != NULL) +
	    (question->caller != NULL) + (arguments != NULL && arguments->kind == NODE_MAP);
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
		return fail_at(eval->policy, line, err,
		    "this example does not reach rule %d: rule %d, at line %d, gives it %s",
		    rule->number, part->rule->number, part->rule->line,
		    verdict_name(part->verdict));
	return fail_at(eval->policy, line, err,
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
check_example(const struct policy *policy, const struct rule *rule, const struct node *example,
    struct error *err)
{
	struct policy_question question = { 0 };
	json_t *arguments = NULL;

	if (example->kind == NODE_TEXT)
		arguments = question_from_text(rule, example->text, &question);
	else if (example->kind == NODE_MAP)
		arguments = question_from_call(example, &question);
	if (arguments == NULL)
		return fail_at(policy, example->line, err,
		    "an example is a command in quotes, or {tool, arguments, workspace, caller}");

	/* Without the tool's declaration nothing tells which arguments are paths. */
	int status = 0;
	if (question.tool != NULL || rule->command != NULL || !rule_is_explicit(rule)) {
		question.arguments = arguments;
		status = check_reach(policy, &question, PASS_CONTAINED, rule, example->line, err);
		/* A rule below the contained ones is for the lines that those do not decide. */
		if (status == -1 && policy->contains && !rule->contained)
			status = check_reach(
			    policy, &question, PASS_SANDBOXED, rule, example->line, err);
	}
	json_decref(arguments);
	return status;
}

/* Each example must reach its rule. */
static int
check_examples(const struct policy *policy, const struct node *rules, struct error *err)
{
	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct node *examples = node_find(&rules->items[i], "examples");

		if (examples != NULL && examples->kind != NODE_LIST)
			return fail_at(policy, examples->line, err, "examples must be a list");
		for (size_t k = 0; examples != NULL && k < examples->count; k++)
			if (check_example(policy, &policy->rules[i], &examples->items[k], err) ==
			    -1)
				return -1;
	}
	return 0;
}

static int
read_policy(struct policy *policy, const struct node *root, struct error *err)
{
	if (root->kind == NODE_EMPTY)
		return read_rules(policy, NULL, err);
	if (check_keys(policy, root, "a policy", "rules assignments backend", err) == -1 ||
	    read_backend(policy, node_find(root, "backend"), err) == -1 ||
	    read_assignments(policy, node_find(root, "assignments"), err) == -1 ||
	    read_rules(policy, node_find(root, "rules"), err) == -1)
		return -1;
	return check_examples(policy, node_find(root, "rules"), err);
}

struct policy *
policy_parse(const char *name, const char *text, size_t length, struct error *err)
{
	struct policy *policy = xcalloc(1, sizeof(*policy));
	struct node root;
	int status;

	policy->name = arena_printf(&policy->arena, "%s", name);
	if (length > POLICY_MAX_BYTES) {
		status = fail_at(policy, 1, err, "the file is larger than 1 MiB");
	} else if ((status = node_parse(name, text, length, &root, err)) == 0) {
		status = read_policy(policy, &root, err);
		node_clear(&root);
	}
	if (status == 0)
		return policy;
	policy_free(policy);
	return NULL;
}

static void
rule_clear(struct rule *rule)
{
	pattern_free(rule->tool);
	pattern_free(rule->workspace);
	pattern_free(rule->caller);
	pattern_free(rule->command);
	pattern_free(rule->path);
	for (size_t i = 0; i < rule->argument_count; i++)
		pattern_free(rule->arguments[i].pattern);
}

void
policy_free(struct policy *policy)
{
	if (policy == NULL)
		return;
	for (size_t i = 0; i < policy->rule_count; i++)
		rule_clear(&policy->rules[i]);
	for (size_t i = 0; i < policy->assignment_count; i++)
		pattern_free(policy->assignments[i]);
	arena_free(&policy->arena);
	free(policy);
}

size_t
policy_rule_count(const struct policy *policy)
{
	return policy->rule_count;
}

const struct policy_backend *
policy_backend(const struct policy *policy)
{
	return policy->backend;
}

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
	return json_build("{s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*}",
	    "tool", text_of(rule->tool), "workspace", text_of(rule->workspace), "caller",
	    text_of(rule->caller), "command", text_of(rule->command), "path", text_of(rule->path),
	    "outside", truth_of(rule->outside), "closed", rule->closed ? json_true() : NULL,
	    "guarded", rule->guarded ? json_true() : NULL, "read_only", truth_of(rule->read_only),
	    "contained", rule->contained ? json_true() : NULL, "arguments", arguments);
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

bool
policy_contains(const struct policy *policy)
{
	return policy->contains;
}
