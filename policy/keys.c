/* The keys of a policy file: a rule, `assignments` and `backend`. */
#include <strings.h>

#include "lib/text.h"
#include "policy/loading.h"
#include "policy/shell/names.h"
#include "policy/typos.h"

int
policy_fail_at(const struct policy *policy, int line, struct error *err, const char *format, ...)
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
int
keys_check(const struct policy *policy, const struct node *map, const char *what, const char *keys,
    struct error *err)
{
	if (map->kind != NODE_MAP)
		return policy_fail_at(
		    policy, map->line, err, "%s must be a map, with keys from: %s", what, keys);
	for (size_t i = 0; i < map->count; i++) {
		const struct node *item = &map->items[i];
		char *key = text_to_lower(text_escaped(item->key, 60));
		bool known = name_in(keys, key), repeated = node_find(map, item->key) != item;
		if (!known)
			policy_fail_at(policy, item->line, err,
			    "unknown key \"%s\" in %s; the keys are: %s", key, what, keys);
		else if (repeated)
			policy_fail_at(policy, item->line, err, "duplicate key \"%s\"", key);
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
		return policy_fail_at(policy, node->line, err, "%s must be text", node->key);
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
		return policy_fail_at(policy, node->line, err,
		    "expected a regex here; put it in single quotes, and write '.*' for anything");
	if (text_ends_with(node->text, "\n") && strstr(node->text, "(?x") == NULL)
		return policy_fail_at(policy, node->line, err,
		    "the regex ends in a newline, so it would hardly ever match; write |- or >- for a block");
	if (typos_check_regex(node->text, subject, err) == 0)
		*pattern = pattern_compile(
		    node->text, subject == SUBJECT_NAME || subject == SUBJECT_ASSIGNMENT, err);
	return *pattern != NULL ? 0 : policy_fail_at(policy, node->line, err, "%s", err->message);
}

static int
read_wanted(
    const struct policy *policy, const struct node *node, enum wanted *wanted, struct error *err)
{
	bool value;

	if (node == NULL)
		return 0;
	if (!node_to_bool(node, &value))
		return policy_fail_at(
		    policy, node->line, err, "%s must be true or false", node->key);
	*wanted = value ? WANT_TRUE : WANT_FALSE;
	return 0;
}

static int
read_true(const struct policy *policy, const struct node *node, bool *value, struct error *err)
{
	if (node != NULL && (!node_to_bool(node, value) || !*value))
		return policy_fail_at(policy, node->line, err,
		    "%s can only be true; otherwise leave it out", node->key);
	return 0;
}

static int
read_arguments(struct policy *policy, const struct node *node, struct rule *rule, struct error *err)
{
	if (node == NULL)
		return 0;
	if (node->kind != NODE_MAP || node->count == 0)
		return policy_fail_at(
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

	if (keys_check(policy, match, "match",
		"tool workspace caller client command path outside closed guarded scratch tracked secret read_only reads_service contained arguments",
		err) == -1 ||
	    read_true(policy, node_find(match, "contained"), &rule->contained, err) == -1 ||
	    read_true(policy, node_find(match, "closed"), &rule->closed, err) == -1 ||
	    read_true(policy, node_find(match, "guarded"), &rule->guarded, err) == -1 ||
	    read_true(policy, node_find(match, "scratch"), &rule->scratch, err) == -1 ||
	    read_true(policy, node_find(match, "tracked"), &rule->tracked, err) == -1 ||
	    read_true(policy, node_find(match, "reads_service"), &rule->reads_service, err) == -1 ||
	    read_wanted(policy, node_find(match, "secret"), &rule->secret, err) == -1 ||
	    read_pattern(policy, node_find(match, "tool"), SUBJECT_NAME, &rule->tool, err) == -1 ||
	    read_pattern(
		policy, node_find(match, "workspace"), SUBJECT_NAME, &rule->workspace, err) == -1 ||
	    read_pattern(policy, node_find(match, "caller"), SUBJECT_NAME, &rule->caller, err) ==
		-1 ||
	    read_pattern(policy, node_find(match, "client"), SUBJECT_NAME, &rule->client, err) ==
		-1 ||
	    read_pattern(
		policy, node_find(match, "command"), SUBJECT_COMMAND, &rule->command, err) == -1 ||
	    read_pattern(policy, node_find(match, "path"), SUBJECT_PATH, &rule->path, err) == -1 ||
	    read_wanted(policy, node_find(match, "outside"), &rule->outside, err) == -1 ||
	    read_wanted(policy, node_find(match, "read_only"), &rule->read_only, err) == -1)
		return -1;
	rule->any_tool = pattern_admits(rule->tool, "no_such_tool", &budget);
	rule->any_command = pattern_admits(rule->command, "no_such_program x", &budget);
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
	return policy_fail_at(policy, action->line, err, "action must be allow, confirm or deny");
}

/* The keys that go with some actions only. */
static int
read_options(
    const struct policy *policy, const struct node *node, struct rule *rule, struct error *err)
{
	const struct node *remember = node_find(node, "remember");
	const struct node *sandboxed = node_find(node, "sandboxed");
	const struct node *tightens = node_find(node, "only_tightens");
	enum wanted remembers = WANT_EITHER;

	if (read_wanted(policy, remember, &remembers, err) == -1 ||
	    read_true(policy, sandboxed, &rule->means_sandboxed, err) == -1 ||
	    read_true(policy, tightens, &rule->only_tightens, err) == -1)
		return -1;
	if (remember != NULL && rule->action != VERDICT_CONFIRM)
		return policy_fail_at(policy, remember->line, err,
		    "remember only goes with action: confirm, since no other rule asks; remove it");
	if (sandboxed != NULL && (rule->contained || rule->action == VERDICT_DENY))
		return policy_fail_at(policy, sandboxed->line, err,
		    "sandboxed only goes with an allow or confirm rule without `contained: true`; remove one of them");
	if (tightens != NULL &&
	    (rule->action != VERDICT_CONFIRM || !rule_is_explicit(rule) || rule->contained ||
		sandboxed != NULL))
		return policy_fail_at(policy, tightens->line, err,
		    "only_tightens goes with action: confirm and a `command` or `path`, and without `contained` or `sandboxed`, since it leaves the level alone");
	rule->always_asks = remembers == WANT_FALSE;
	return 0;
}

int
keys_read_rule(struct policy *policy, const struct node *node, struct rule *rule, struct error *err)
{
	if (keys_check(policy, node, "a rule",
		"match action reason remember sandboxed only_tightens examples", err) == -1)
		return -1;

	const struct node *match = node_find(node, "match"), *action = node_find(node, "action");
	const struct node *reason = node_find(node, "reason");
	if (match == NULL)
		return policy_fail_at(policy, node->line, err,
		    "the rule has no match; for every call, write match: {tool: '.*'}");
	if (action == NULL)
		return policy_fail_at(
		    policy, node->line, err, "the rule has no action: allow, confirm or deny");
	rule->line = node->line;
	if (read_match(policy, match, rule, err) == -1 ||
	    read_action(policy, action, rule, err) == -1 ||
	    read_options(policy, node, rule, err) == -1)
		return -1;
	/* A dead allow rule gives no rights, so it only gets a warning. */
	if (rule->action != VERDICT_ALLOW && typos_find_in_names(policy, rule, err) == TYPO_CERTAIN)
		return policy_fail_at(
		    policy, node_find(match, "tool")->line, err, "%s", err->message);
	rule->has_reason = reason != NULL && reason->kind != NODE_EMPTY;
	return rule->has_reason ? read_text(policy, reason, &rule->reason, err) : 0;
}

int
keys_read_assignments(struct policy *policy, const struct node *list, struct error *err)
{
	if (list == NULL)
		return 0;
	if (list->kind != NODE_LIST)
		return policy_fail_at(policy, list->line, err,
		    "assignments must be a list of regexes for NAME=value");
	policy->assignments = ARENA_ARRAY(&policy->arena, struct pattern *, list->count);
	for (size_t i = 0; i < list->count; i++)
		if (read_pattern(policy, &list->items[i], SUBJECT_ASSIGNMENT,
			&policy->assignments[policy->own_assignment_count++], err) == -1)
			return -1;
	policy->assignment_count = list->count;
	return 0;
}

int
keys_read_backend(struct policy *policy, const struct node *node, struct error *err)
{
	if (node == NULL)
		return 0;

	struct policy_backend *backend = policy->backend =
	    ARENA_NEW(&policy->arena, struct policy_backend);
	backend->line = node->line;
	if (keys_check(policy, node, "backend", "name url path transport token_file", err) == -1 ||
	    read_text(policy, node_find(node, "name"), &backend->name, err) == -1 ||
	    read_text(policy, node_find(node, "url"), &backend->url, err) == -1 ||
	    read_text(policy, node_find(node, "path"), &backend->path, err) == -1 ||
	    read_text(policy, node_find(node, "transport"), &backend->transport, err) == -1 ||
	    read_text(policy, node_find(node, "token_file"), &backend->token_file, err) == -1)
		return -1;
	if (backend->name == NULL || backend->url == NULL || backend->path == NULL)
		return policy_fail_at(
		    policy, node->line, err, "a backend needs a name, a url and a path");
	if (strncasecmp(backend->url, "http://", 7) != 0 &&
	    strncasecmp(backend->url, "https://", 8) != 0)
		return policy_fail_at(policy, node_find(node, "url")->line, err,
		    "url must start with http:// or https://");
	if (backend->path[0] != '/')
		return policy_fail_at(policy, node_find(node, "path")->line, err,
		    "path must start with /, as in /mcp/name");
	if (backend->transport == NULL)
		backend->transport = arena_printf(&policy->arena, "http");
	return 0;
}
