#include "agent/chat/defs/profiles.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "agent/chat/defs/load.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/tools/catalog.h"

#define OUTSIDE_RULE "external_directory"

static const struct {
	const char *name, *mode, *description, *body;
	bool read_only;
} built_in[] = {
	{ "build", "primary", "Reads, edits and runs whatever the task needs." },
	{ "plan", "primary", "Changes nothing: investigates, and proposes a plan.",
	    "You are a planning agent. You cannot change anything or run commands. Read and search what you need, then propose a short, concrete plan.",
	    true },
	{ "explore", "subagent", "searches and reads; changes nothing",
	    "You explore a code base for another agent. Search and read what you need, then answer briefly, with paths and line numbers.",
	    true },
	{ "general", "subagent", "does a self-contained task" },
};

/* OpenCode's names for what its rules cover, as patterns on ours. */
static const struct {
	const char *name, *pattern;
} tool_groups[] = {
	{ "bash", "@(agent_execute_command|terminal_*)" },
	{ "edit", "agent_@(write|edit)_file" },
	{ "write", "agent_@(write|edit)_file" },
	{ "patch", "agent_@(write|edit)_file" },
	{ "read", "agent_read_file" },
	{ "grep", "agent_search" },
	{ "glob", "agent_search" },
	{ "list", "agent_search" },
	{ "webfetch", "agent_web_search" },
	{ "websearch", "agent_web_search" },
	{ "skill", "agent_@(run_skill|list_skills)" },
	{ "todowrite", "todo_write" },
};

static const char *const verdict_names[] = {
	[ROLE_ALLOWS] = "allow",
	[ROLE_ASKS] = "ask",
	[ROLE_DENIES] = "deny",
};

/* `subject` is a pattern on the call's command or path. */
static void
add_rule(json_t *rules, const char *tool, const char *subject, enum role_verdict verdict)
{
	json_array_append_new(rules,
	    json_build("{s:o, s:o, s:i}", "tool", json_text(tool), "subject", json_text(subject),
		"verdict", (int)verdict));
}

static int
read_action(json_t *rules, const char *tool, const char *subject, const struct node *node,
    struct error *err)
{
	for (size_t i = 0; node->kind == NODE_TEXT && i < COUNT_OF(verdict_names); i++) {
		if (strcasecmp(node->text, verdict_names[i]) == 0) {
			add_rule(rules, tool, subject, (enum role_verdict)i);
			return 0;
		}
	}
	return error_set(
	    err, ERR_BAD_REQUEST, "%d: a permission must be allow, ask or deny", node->line);
}

static int
read_permission(json_t *rules, const struct node *node, struct error *err)
{
	if (node == NULL || node->kind == NODE_EMPTY)
		return 0;
	if (node->kind != NODE_MAP)
		return read_action(rules, "*", "*", node, err);
	for (const struct node *tool = node->items; tool < node->items + node->count; tool++) {
		if (tool->kind != NODE_MAP && read_action(rules, tool->key, "*", tool, err) == -1)
			return -1;
		for (size_t i = 0; tool->kind == NODE_MAP && i < tool->count; i++)
			if (read_action(
				rules, tool->key, tool->items[i].key, &tool->items[i], err) == -1)
				return -1;
	}
	return 0;
}

/* Several names share a tool, so those that are off come last, where they win. */
static int
read_tool_switches(json_t *rules, const struct node *map, struct error *err)
{
	for (int pass = 0; pass < 3; pass++) {
		for (const struct node *tool = map->items; tool < map->items + map->count; tool++) {
			bool on;

			if (!node_to_bool(tool, &on))
				return error_set(err, ERR_BAD_REQUEST,
				    "%d: a tool must be true or false", tool->line);
			if (pass == (strchr(tool->key, '*') != NULL ? 0 : on ? 1 : 2))
				add_rule(rules, tool->key, "*", on ? ROLE_ALLOWS : ROLE_DENIES);
		}
	}
	return 0;
}

static void
allow_listed(json_t *rules, const char *names)
{
	for (const char *at = names; *(at += strspn(at, ", ")) != '\0'; at += strcspn(at, ", ")) {
		char *name = xstrndup(at, strcspn(at, ", "));

		add_rule(rules, name, "*", ROLE_ALLOWS);
		free(name);
	}
}

static int
read_tools(json_t *rules, const struct node *node, struct error *err)
{
	if (node == NULL || node->kind == NODE_EMPTY)
		return 0;
	if (node->kind == NODE_MAP)
		return read_tool_switches(rules, node, err);
	add_rule(rules, "*", "*", ROLE_DENIES);
	if (node->kind == NODE_TEXT)
		allow_listed(rules, node->text);
	for (size_t i = 0; node->kind == NODE_LIST && i < node->count; i++)
		if (node->items[i].kind == NODE_TEXT)
			allow_listed(rules, node->items[i].text);
	return 0;
}

static int
copy_number(
    json_t *role, const struct node *front, const char *key, const char *as, struct error *err)
{
	const struct node *node = node_find(front, key);
	double number;

	if (node == NULL || node->kind == NODE_EMPTY)
		return 0;
	if (node->kind != NODE_TEXT || !text_to_number(node->text, &number) || number < 0 ||
	    number > 10000)
		return error_set(err, ERR_BAD_REQUEST, "%d: %s must be a number from 0 to 10000",
		    node->line, key);
	return json_object_set_new(role, as, json_real(number));
}

static int
read_mode(json_t *role, const struct node *node, struct error *err)
{
	static const char *const modes[] = { "primary", "subagent", "all" };

	if (node == NULL || node->kind == NODE_EMPTY)
		return 0;
	for (size_t i = 0; node->kind == NODE_TEXT && i < COUNT_OF(modes); i++)
		if (strcasecmp(node->text, modes[i]) == 0)
			return json_object_set_new(role, "mode", json_string(modes[i]));
	return error_set(
	    err, ERR_BAD_REQUEST, "%d: mode must be primary, subagent or all", node->line);
}

static int
read_role(json_t *role, const struct node *front, struct error *err)
{
	json_t *rules = json_array();

	json_object_set_new(role, "rules", rules);
	return definition_copy_text(role, front, "name", err) == -1 ||
		definition_copy_bool(role, front, "hidden", err) == -1 ||
		definition_copy_bool(role, front, "disable", err) == -1 ||
		definition_copy_model(role, front, err) == -1 ||
		read_mode(role, node_find(front, "mode"), err) == -1 ||
		copy_number(role, front, "temperature", "temperature", err) == -1 ||
		copy_number(role, front, "top_p", "top_p", err) == -1 ||
		copy_number(role, front, "maxSteps", "steps", err) == -1 ||
		copy_number(role, front, "steps", "steps", err) == -1 ||
		read_tools(rules, node_find(front, "tools"), err) == -1 ||
		read_permission(rules, node_find(front, "permission"), err) == -1
	    ? -1
	    : 0;
}

/* A file named after a built-in role changes it, but plan stays read-only. */
static void
add_defined(json_t *roles, json_t *role)
{
	json_t *base = definitions_find(roles, json_get_or_empty(role, "name"));

	if (json_get_bool(role, "disable", false)) {
		if (base != NULL)
			json_object_set_new(base, "mode", json_string("disabled"));
		return;
	}
	if (base == NULL) {
		base = json_build("{s:O, s:s, s:s}", "name", json_object_get(role, "name"), "mode",
		    "all", "description", "");
		json_object_set_new(roles, json_get_or_empty(role, "name"), base);
	}
	json_object_del(role, "name");
	if (*json_get_or_empty(role, "body") == '\0')
		json_object_del(role, "body");
	if (*json_get_or_empty(role, "description") == '\0')
		json_object_del(role, "description");
	json_object_update(base, role);
	json_object_set_new(base, "source", json_string("project"));
}

const char *
roles_default(const struct agent *agent)
{
	const char *name = json_get_or_empty(agent->options->settings, "default_agent");

	return *name != '\0' ? name : "build";
}

json_t *
roles_load(struct agent *agent)
{
	json_t *roles = json_object(), *defined = definitions_load(agent, "agent", read_role),
	       *role;
	const char *name;

	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		json_object_set_new(roles, built_in[i].name,
		    json_build("{s:s, s:s, s:s, s:s, s:s*, s:b}", "name", built_in[i].name, "mode",
			built_in[i].mode, "description", built_in[i].description, "source",
			"built-in", "body", built_in[i].body, "read_only", built_in[i].read_only));
	json_object_foreach(defined, name, role)
		add_defined(roles, role);
	json_decref(defined);
	return roles;
}

bool
role_serves(const json_t *role, enum role_use use)
{
	const char *mode = json_get_text(role, "mode");

	return json_object_get(role, "problem") == NULL &&
	    (text_equal(mode, "all") ||
		((use & ROLE_FOR_CHAT) != 0 && text_equal(mode, "primary")) ||
		((use & ROLE_FOR_TASK) != 0 && text_equal(mode, "subagent")));
}

json_t *
roles_find(struct agent *agent, const char *name, enum role_use use, struct error *err)
{
	json_t *roles = roles_load(agent), *found = definitions_find(roles, name), *role;
	struct buf names = { 0 };
	const char *key;

	if (json_object_get(found, "problem") != NULL) {
		error_set(err, ERR_BAD_REQUEST, "%s", json_get_or_empty(found, "problem"));
	} else if (!role_serves(found, use)) {
		json_object_foreach(roles, key, role)
			if (role_serves(role, use))
				buf_printf(&names, "%s%s", names.length > 0 ? ", " : "", key);
		error_set(err, ERR_BAD_REQUEST, "there is no %s \"%.100s\"; choose one of: %s",
		    use == ROLE_FOR_TASK ? "subagent" : "agent", name, buf_text(&names));
	}
	found = role_serves(found, use) ? json_incref(found) : NULL;
	buf_free(&names);
	json_decref(roles);
	return found;
}

static bool
covers_tool(const char *pattern, const char *tool)
{
	for (size_t i = 0; i < COUNT_OF(tool_groups); i++)
		if (strcasecmp(pattern, tool_groups[i].name) == 0)
			return fnmatch(tool_groups[i].pattern, tool, FNM_EXTMATCH) == 0;
	return fnmatch(pattern, tool, FNM_CASEFOLD) == 0;
}

/* "git *" also covers a bare "git". */
static bool
covers_subject(const char *pattern, const char *subject)
{
	char *padded = xasprintf("%s ", subject);
	bool covers = fnmatch(pattern, subject, 0) == 0 ||
	    (text_ends_with(pattern, " *") && fnmatch(pattern, padded, 0) == 0);

	free(padded);
	return covers;
}

/* The last rule that matches decides. With no subject: the loosest verdict that one could get. */
static enum role_verdict
judge_subject(const json_t *rules, const char *tool, const char *subject)
{
	enum role_verdict verdict = ROLE_ALLOWS;
	json_t *rule;
	size_t i;

	json_array_foreach(rules, i, rule) {
		enum role_verdict given =
		    (enum role_verdict)json_get_integer(rule, "verdict", ROLE_DENIES);

		if (covers_tool(json_get_or_empty(rule, "tool"), tool) &&
		    (subject != NULL ? covers_subject(json_get_or_empty(rule, "subject"), subject)
				     : text_equal(json_get_or_empty(rule, "subject"), "*") ||
				given < verdict))
			verdict = given;
	}
	return verdict;
}

/* OpenCode's external_directory rules, for a call whose path leads out of the workspace. */
static enum role_verdict
judge_outside(const json_t *rules, const char *tool, const char *subject)
{
	json_t *own = json_array(), *rule;
	size_t i;

	json_array_foreach(rules, i, rule)
		if (text_equal(json_get_or_empty(rule, "tool"), OUTSIDE_RULE))
			json_array_append(own, rule);

	bool is_outside =
	    text_starts_with(subject, "/") && tool_param(catalog_find(tool), PARAM_PATH) != NULL;
	enum role_verdict verdict =
	    is_outside ? judge_subject(own, OUTSIDE_RULE, subject) : ROLE_ALLOWS;

	json_decref(own);
	return verdict;
}

/* What the patterns are matched against: each piece of a shell line, or else a path or a name. */
static json_t *
find_subjects(struct agent *agent, const char *name, const json_t *arguments)
{
	const struct tool *tool = catalog_find(name);
	const char *line = json_string_value(tool_argument(tool, arguments, PARAM_SHELL));
	const char *path = json_string_value(tool_argument(tool, arguments, PARAM_PATH));
	json_t *subjects = json_array();

	if (line == NULL)
		line = json_string_value(tool_argument(tool, arguments, PARAM_KEYS));
	for (const char *at = line; at != NULL && *at != '\0'; at += *at != '\0') {
		size_t length = strcspn(at = text_skip_blanks(at), ";&|\n()`");

		if (length > 0 && strspn(at, "0123456789 ") < length)
			json_array_append_new(subjects, json_bytes(at, text_trim_end(at, length)));
		at += length;
	}
	if (line == NULL && path != NULL) {
		char *absolute = path_absolute(path, agent->root, agent->home);
		char *real = path_resolve(absolute);
		bool inside = real != NULL && path_is_within(real, agent->root);
		const char *shown = inside ? real + strlen(agent->root)
		    : real != NULL         ? real
					   : absolute;

		json_array_append_new(subjects, json_text(shown + (inside && *shown == '/')));
		free(real);
		free(absolute);
	}
	if (json_array_size(subjects) == 0)
		json_array_append_new(subjects,
		    json_text(
			json_get_or_empty(arguments, text_equal(name, "task") ? "agent" : "name")));
	return subjects;
}

static enum role_verdict
stricter(enum role_verdict a, enum role_verdict b)
{
	return a > b ? a : b;
}

json_t *
role_that_asks(void)
{
	json_t *rules = json_array();

	add_rule(rules, "*", "*", ROLE_ASKS);
	return json_build("{s:o}", "rules", rules);
}

enum role_verdict
roles_judge(struct agent *agent, const json_t *roles, const char *tool, const json_t *arguments)
{
	json_t *subjects =
	    arguments != NULL ? find_subjects(agent, tool, arguments) : json_build("[n]");
	enum role_verdict strictest = ROLE_ALLOWS;

	for (size_t i = 0; i < json_array_size(roles); i++) {
		for (size_t j = 0; j < json_array_size(subjects); j++) {
			const json_t *rules = json_object_get(json_array_get(roles, i), "rules");
			const char *subject = json_string_value(json_array_get(subjects, j));

			strictest = stricter(strictest, judge_subject(rules, tool, subject));
			strictest = stricter(strictest, judge_outside(rules, tool, subject));
		}
	}
	json_decref(subjects);
	return strictest;
}

bool
roles_are_read_only(const json_t *roles)
{
	for (size_t i = 0; i < json_array_size(roles); i++)
		if (json_get_bool(json_array_get(roles, i), "read_only", false))
			return true;
	return false;
}
