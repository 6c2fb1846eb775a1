/*
 * Putting a policy together from its file and those that it names. Each of them is loaded as a
 * policy by itself, and the one that names it borrows its rules.
 */
#include "policy/policy.h"

#include <string.h>

#include "lib/text.h"
#include "policy/loading.h"

#define MAX_RULES 10000
#define MAX_TEAM_RULES 200
#define MAX_EXTENDED_FILES 8

/* What follows a team's rules, so that they alone can make a call ask or fail. */
static const char allow_the_rest[] =
    "rules:\n"
    "- {match: {command: '.*', contained: true}, action: allow, reason: no team rule matches it}\n"
    "- {match: {tool: '.*'}, action: allow, reason: no team rule matches it}\n";

/* A file that is being loaded. */
struct loading {
	struct policy_source source;
	const struct policy_reader *reader; /* may be NULL */
	const struct loading *named_by;
	bool is_builtin, is_team, skips_examples;
};

static struct policy *load(const struct loading *loading, struct error *err);

static struct rule *
add_rule(struct policy *policy, const struct rule *rule)
{
	if (policy->rule_count == policy->rule_capacity) {
		policy->rule_capacity = 2 * policy->rule_capacity + 64;
		policy->rules = xreallocarray(policy->rules, policy->rule_capacity, sizeof(*rule));
	}
	policy->rules[policy->rule_count] = *rule;
	policy->rules[policy->rule_count].number = (int)policy->rule_count + 1;
	return &policy->rules[policy->rule_count++];
}

static void
borrow_rule(struct policy *policy, const struct rule *rule)
{
	add_rule(policy, rule)->is_own = false;
}

/* Whether `restrictions` has put it among the first `count` rules, so that no call gets to a
 * repeat. */
static bool
is_borrowed(const struct policy *policy, size_t count, const struct rule *rule)
{
	for (size_t i = 0; i < count && policy->lenders != NULL; i++)
		if (!policy->rules[i].is_own && policy->rules[i].line == rule->line &&
		    text_equal(policy->rules[i].file, rule->file))
			return true;
	return false;
}

static struct policy *
load_builtin(
    const struct builtin_policy *builtin, const struct loading *named_by, struct error *err)
{
	/* Their examples are checked by the tests, and need not slow down every start. */
	return load(&(struct loading){ .source = { builtin->file, builtin->file, builtin->text,
					   strlen(builtin->text) },
			.named_by = named_by,
			.is_builtin = true,
			.skips_examples = true },
	    err);
}

static int
check_chain(const struct policy *policy, const struct loading *loading, const char *identity,
    int line, struct error *err)
{
	int files = 0;

	for (; loading != NULL; loading = loading->named_by) {
		if (text_equal(loading->source.identity, identity))
			return policy_fail_at(policy, line, err,
			    "this makes a cycle, since it leads back to %s; name another file, or one of " POLICY_BUILTIN_NAMES,
			    loading->source.name);
		files += !loading->is_builtin;
	}
	if (files > MAX_EXTENDED_FILES && identity[0] == '/')
		return policy_fail_at(policy, line, err,
		    "a policy can extend a chain of at most %d files; merge some of them",
		    MAX_EXTENDED_FILES);
	return 0;
}

/* Where the allow for every command stands; or, without one, the first allow for any command. */
static size_t
end_of_restrictions(const struct policy *policy)
{
	size_t first_allow = policy->rule_count;

	for (size_t i = policy->rule_count; i-- > 0;)
		if (policy->rules[i].action == VERDICT_ALLOW &&
		    (rule_is_explicit(&policy->rules[i]) || policy->rules[i].contained))
			first_allow = i;
	for (size_t i = first_allow; i < policy->rule_count && policy->base == NULL; i++)
		if (rule_contains_anything(&policy->rules[i]) && policy->rules[i].any_tool)
			return i;
	return first_allow;
}

static int
read_restrictions(struct policy *policy, const struct loading *loading, const struct node *item,
    struct error *err)
{
	const struct node *name = node_find(item, "restrictions");

	if (item->count > 1 || name->kind != NODE_TEXT)
		return policy_fail_at(policy, name->line, err,
		    "restrictions stands alone in its item, and names one of " POLICY_BUILTIN_NAMES);

	const struct builtin_policy *builtin = builtin_find(name->text, err);
	if (builtin == NULL)
		return policy_fail_at(policy, name->line, err, "%s", err->message);
	for (const struct policy *known = policy->lenders; known != NULL;
	     known = known->next_lender)
		if (text_equal(known->name, builtin->file))
			return policy_fail_at(policy, name->line, err,
			    "the restrictions of %s are in the list already; remove this item",
			    builtin->name);
	if (check_chain(policy, loading, builtin->file, name->line, err) == -1)
		return -1;

	struct policy *lender = load_builtin(builtin, loading, err);
	if (lender == NULL)
		return -1;
	lender->next_lender = policy->lenders;
	policy->lenders = lender;
	for (size_t i = 0, end = end_of_restrictions(lender), before = policy->rule_count; i < end;
	     i++)
		if (lender->rules[i].action != VERDICT_ALLOW &&
		    !is_borrowed(policy, before, &lender->rules[i]))
			borrow_rule(policy, &lender->rules[i]);
	return 0;
}

static int
refuse_in_team_file(
    const struct policy *policy, const struct node *node, const char *what, struct error *err)
{
	return policy_fail_at(policy, node->line, err,
	    "a team's policy can only tighten, so %s belongs in a person's own", what);
}

static int
read_item(struct policy *policy, const struct loading *loading, const struct node *item,
    struct error *err)
{
	if (item->kind == NODE_MAP && node_find(item, "restrictions") != NULL)
		return loading->is_team ? refuse_in_team_file(policy, item, "restrictions", err)
					: read_restrictions(policy, loading, item, err);

	struct rule *rule = add_rule(policy,
	    &(struct rule){
		.file = policy->name, .is_own = true, .is_builtin = policy->is_builtin });
	if (keys_read_rule(policy, item, rule, err) == -1)
		return -1;
	if (loading->is_team && rule->action == VERDICT_ALLOW)
		return refuse_in_team_file(policy, node_find(item, "action"), "allow", err);
	if (loading->is_team && rule->means_sandboxed)
		return refuse_in_team_file(policy, node_find(item, "sandboxed"), "sandboxed", err);
	return 0;
}

static int
read_rules(struct policy *policy, const struct loading *loading, const struct node *list,
    bool may_be_absent, struct error *err)
{
	size_t limit = loading->is_team ? MAX_TEAM_RULES : MAX_RULES;

	if (may_be_absent && (list == NULL || list->kind == NODE_EMPTY))
		return 0;
	if (list == NULL || list->kind != NODE_LIST)
		return policy_fail_at(policy, list != NULL ? list->line : 1, err, "%s",
		    may_be_absent
			? "rules must be a list of {match, action}; start each with a dash"
			: "a policy needs rules: a list of {match, action}; or `extends: default`");
	if (list->count > limit)
		return policy_fail_at(policy, list->line, err, "more than %zu rules", limit);
	for (size_t i = 0; i < list->count; i++)
		if (read_item(policy, loading, &list->items[i], err) == -1)
			return -1;
	return 0;
}

static int
fail_to_extend(const struct policy *policy, const struct node *node, struct error *err)
{
	const char *nearest = builtin_nearest(node->text);

	if (err->code != ERR_NOT_FOUND)
		return policy_fail_at(policy, node->line, err, "cannot extend %s", err->message);
	if (nearest != NULL)
		return policy_fail_at(policy, node->line, err,
		    "there is no built-in policy or file \"%s\"; did you mean %s?", node->text,
		    nearest);
	return policy_fail_at(policy, node->line, err,
	    "cannot extend %s; give a path from this file's folder, or one of " POLICY_BUILTIN_NAMES,
	    err->message);
}

static int
read_base(struct policy *policy, const struct loading *loading, const struct node *node,
    struct error *err)
{
	if (node->kind != NODE_TEXT || text_is_blank(node->text))
		return policy_fail_at(policy, node->line, err,
		    "extends takes one path, or one of " POLICY_BUILTIN_NAMES "%s",
		    node->kind == NODE_LIST ? "; not a list, but that file may extend another"
					    : "");
	if (!text_is_printable(node->text) || strlen(node->text) > KIB(1))
		return policy_fail_at(policy, node->line, err,
		    "the name after extends is over 1 KiB, or holds a line break or an invisible character; type it again");

	const struct builtin_policy *builtin = builtin_find(node->text, err);
	const struct policy_reader *reader = loading->reader;
	struct loading base = {
		.reader = reader, .named_by = loading, .skips_examples = loading->skips_examples
	};

	if (builtin == NULL && reader == NULL)
		return policy_fail_at(policy, node->line, err, "%s", err->message);
	if (builtin == NULL &&
	    reader->read(policy->name, node->text, &base.source, reader->arg, err) == -1)
		return fail_to_extend(policy, node, err);
	if (check_chain(policy, loading, builtin != NULL ? builtin->file : base.source.identity,
		node->line, err) == -1)
		return -1;
	policy->base = builtin != NULL ? load_builtin(builtin, loading, err) : load(&base, err);
	if (policy->base == NULL)
		return -1;
	if (policy->rule_count + policy->base->rule_count > MAX_RULES)
		return policy_fail_at(policy, node->line, err,
		    "more than %d rules, with those that it extends", MAX_RULES);
	return 0;
}

static void
inherit(struct policy *policy)
{
	const struct policy *base = policy->base;
	size_t count = policy->assignment_count + base->assignment_count;
	struct pattern **assignments = ARENA_ARRAY(&policy->arena, struct pattern *, count);

	for (size_t i = 0, own = policy->assignment_count; i < count; i++)
		assignments[i] = i < own ? policy->assignments[i] : base->assignments[i - own];
	policy->assignments = assignments;
	policy->assignment_count = count;
	for (size_t i = 0, before = policy->rule_count; i < base->rule_count; i++)
		if (!is_borrowed(policy, before, &base->rules[i]))
			borrow_rule(policy, &base->rules[i]);
}

static int
add_implicit_rules(struct policy *policy, struct error *err)
{
	policy->lenders = policy_parse(policy->name, allow_the_rest, strlen(allow_the_rest), err);
	if (policy->lenders == NULL)
		return -1;
	policy->implicit_count = policy->lenders->rule_count;
	for (size_t i = 0; i < policy->implicit_count; i++) {
		policy->lenders->rules[i].line = 0;
		borrow_rule(policy, &policy->lenders->rules[i]);
	}
	return 0;
}

/* What depends on the whole list. */
static void
finish_rules(struct policy *policy)
{
	static const char *const verbs[] = { "allows", "asks about", "denies" };

	for (size_t i = 0; i < policy->rule_count; i++) {
		struct rule *rule = &policy->rules[i];

		policy->contains |= rule->contained;
		if (!rule->has_reason)
			rule->reason = arena_printf(
			    &policy->arena, "rule %d %s it", rule->number, verbs[rule->action]);
	}
}

static int
read_examples(struct policy *policy, const struct node *list, bool checks, struct error *err)
{
	struct rule *rule = policy->rules;

	for (size_t i = 0; list != NULL && i < list->count; i++) {
		if (node_find(&list->items[i], "restrictions") != NULL)
			continue;
		while (!rule->is_own)
			rule++;
		if (examples_read(
			policy, rule++, node_find(&list->items[i], "examples"), checks, err) == -1)
			return -1;
	}
	return 0;
}

static int
check_top_keys(const struct policy *policy, const struct loading *loading, const struct node *root,
    struct error *err)
{
	static const char *const loosening[] = { "extends", "assignments", "backend" };

	if (root->kind == NODE_EMPTY)
		return 0;
	if (!loading->is_team)
		return keys_check(
		    policy, root, "a policy", "extends rules assignments backend", err);
	for (size_t i = 0; root->kind == NODE_MAP && i < COUNT_OF(loosening); i++)
		if (node_find(root, loosening[i]) != NULL)
			return refuse_in_team_file(
			    policy, node_find(root, loosening[i]), loosening[i], err);
	return keys_check(policy, root, "a team's policy", "rules", err);
}

static int
read_policy(struct policy *policy, const struct loading *loading, const struct node *root,
    struct error *err)
{
	if (check_top_keys(policy, loading, root, err) == -1)
		return -1;

	const struct node *rules = node_find(root, "rules"), *extends = node_find(root, "extends");
	if (keys_read_backend(policy, node_find(root, "backend"), err) == -1 ||
	    keys_read_assignments(policy, node_find(root, "assignments"), err) == -1 ||
	    read_rules(policy, loading, rules, extends != NULL || loading->is_team, err) == -1 ||
	    (extends != NULL && read_base(policy, loading, extends, err) == -1) ||
	    (loading->is_team && add_implicit_rules(policy, err) == -1))
		return -1;
	if (policy->base != NULL)
		inherit(policy);
	finish_rules(policy);
	if (loading->is_team && loading->skips_examples)
		return 0;
	return read_examples(policy, rules, !loading->skips_examples, err);
}

static struct policy *
load(const struct loading *loading, struct error *err)
{
	const struct policy_source *source = &loading->source;
	struct policy *policy = xcalloc(1, sizeof(*policy));
	struct node root;
	int status;

	policy->name = arena_printf(&policy->arena, "%s", source->name);
	policy->is_builtin = loading->is_builtin;
	if (source->length > (loading->is_team ? POLICY_TEAM_MAX_BYTES : POLICY_MAX_BYTES)) {
		status = policy_fail_at(policy, 1, err, "the file is larger than %s",
		    loading->is_team ? "64 KiB" : "1 MiB");
	} else if ((status = node_parse(source->name, source->text, source->length, &root, err)) ==
	    0) {
		status = read_policy(policy, loading, &root, err);
		node_clear(&root);
	}
	if (status == 0)
		return policy;
	policy_free(policy);
	return NULL;
}

struct policy *
policy_load(
    const struct policy_source *source, const struct policy_reader *reader, struct error *err)
{
	return load(&(struct loading){ .source = *source, .reader = reader }, err);
}

struct policy *
policy_parse(const char *name, const char *text, size_t length, struct error *err)
{
	return policy_load(&(struct policy_source){ name, NULL, text, length }, NULL, err);
}

struct policy *
policy_parse_team(
    const char *name, const char *text, size_t length, bool checks_examples, struct error *err)
{
	return load(&(struct loading){ .source = { name, NULL, text, length },
			.is_team = true,
			.skips_examples = !checks_examples },
	    err);
}

struct policy *
policy_load_builtin(const char *name, struct error *err)
{
	const struct builtin_policy *builtin = builtin_find(name, err);

	return builtin != NULL ? load_builtin(builtin, NULL, err) : NULL;
}

static void
rule_clear(struct rule *rule)
{
	json_decref(rule->examples);
	pattern_free(rule->tool);
	pattern_free(rule->workspace);
	pattern_free(rule->caller);
	pattern_free(rule->client);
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
		if (policy->rules[i].is_own)
			rule_clear(&policy->rules[i]);
	for (size_t i = 0; i < policy->own_assignment_count; i++)
		pattern_free(policy->assignments[i]);
	policy_free(policy->base);
	policy_free(policy->lenders);
	policy_free(policy->next_lender);
	free(policy->rules);
	arena_free(&policy->arena);
	free(policy);
}

size_t
policy_rule_count(const struct policy *policy)
{
	return policy->rule_count - policy->implicit_count;
}

const struct policy_backend *
policy_backend(const struct policy *policy)
{
	return policy->backend;
}

bool
policy_contains(const struct policy *policy)
{
	return policy->contains;
}
