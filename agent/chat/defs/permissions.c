#include "agent/chat/defs/permissions.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "agent/chat/defs/commands.h"
#include "lib/os/path.h"
#include "lib/spelling.h"
#include "lib/text.h"
#include "protocol/tools/catalog.h"
#include "protocol/tools/chat.h"
#include "protocol/tools/servers.h"

#define OUTSIDE_RULE "external_directory"

static const char *const verdict_names[] = {
	[PERMISSION_ALLOW] = "allow",
	[PERMISSION_ASK] = "ask",
	[PERMISSION_DENY] = "deny",
};

/* OpenCode's and Claude Code's names for kinds of tools. Some of them have no counterpart here. */
static const char *const kinds[] = { "bash", "edit", "write", "patch", "read", "grep", "glob",
	"list", "webfetch", "websearch", "skill", "task", "todowrite", OUTSIDE_RULE, "todoread",
	"lsp", "codesearch", "question", "doom_loop", "multiedit", "notebookedit", "notebookread",
	NULL };

bool
permissions_name_tool(const char *name)
{
	return tool_names_include(kinds, name) || catalog_find_for_chat(name) != NULL;
}

/* A limit on a tool that does not exist would be none. */
static int
check_limited_tool(const char *name, int line, struct error *err)
{
	const char *near = spelling_nearest(name, kinds);

	if (strpbrk(name, " (") == NULL &&
	    (permissions_name_tool(name) || is_server_tool(name) || strchr(name, '*') != NULL))
		return 0;
	return error_set(err, ERR_BAD_REQUEST, "%d: there is no tool \"%.60s\"; %s%s%s", line, name,
	    near != NULL
		? "did you mean "
		: "use a name such as edit, bash or SERVER__TOOL, and indent a pattern below its tool",
	    near != NULL ? near : "", near != NULL ? "?" : "");
}

/* `subject` is a pattern on the call's command or path. */
static void
add_rule(json_t *rules, const char *tool, const char *subject, enum permission verdict)
{
	/* Claude Code puts this before SERVER__TOOL. */
	if (text_starts_with(tool, "mcp__") && is_server_tool(tool + strlen("mcp__")))
		tool += strlen("mcp__");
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
			add_rule(rules, tool, subject, (enum permission)i);
			return i == PERMISSION_ALLOW ? 0
						     : check_limited_tool(tool, node->line, err);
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
			if (!on && check_limited_tool(tool->key, tool->line, err) == -1)
				return -1;
			if (pass == (strchr(tool->key, '*') != NULL ? 0 : on ? 1 : 2))
				add_rule(
				    rules, tool->key, "*", on ? PERMISSION_ALLOW : PERMISSION_DENY);
		}
	}
	return 0;
}

/* `node` is a list of names, or one text with commas or blanks between them. */
static int
read_listed(json_t *rules, const struct node *node, enum permission verdict, struct error *err)
{
	int status = 0;

	if (node == NULL)
		return 0;
	if (node->kind == NODE_MAP)
		return error_set(
		    err, ERR_BAD_REQUEST, "%d: expected a list of tools' names", node->line);
	for (size_t i = 0; i < node->count && status == 0; i++)
		status = read_listed(rules, &node->items[i], verdict, err);
	for (const char *at = node->text;
	     at != NULL && status == 0 && *(at += strspn(at, ", \n")) != '\0';
	     at += strcspn(at, ", \n")) {
		char *name = xstrndup(at, strcspn(at, ", \n"));

		add_rule(rules, name, "*", verdict);
		status =
		    verdict == PERMISSION_ALLOW ? 0 : check_limited_tool(name, node->line, err);
		free(name);
	}
	return status;
}

static int
read_tools(json_t *rules, const struct node *node, struct error *err)
{
	if (node == NULL || node->kind == NODE_EMPTY)
		return 0;
	if (node->kind == NODE_MAP)
		return read_tool_switches(rules, node, err);
	add_rule(rules, "*", "*", PERMISSION_DENY);
	return read_listed(rules, node, PERMISSION_ALLOW, err);
}

int
permissions_read(json_t *profile, const struct node *front, struct error *err)
{
	json_t *rules = json_array();

	json_object_set_new(profile, "rules", rules);
	if (read_tools(rules, node_find(front, "allowed-tools"), err) == -1 ||
	    read_tools(rules, node_find(front, "tools"), err) == -1 ||
	    read_permission(rules, node_find(front, "permission"), err) == -1)
		return -1;
	return read_listed(rules, node_find(front, "disallowedTools"), PERMISSION_DENY, err);
}

/* `pattern` is one of OpenCode's names for a kind of tool, or a glob on our names. */
static bool
covers_tool(const char *pattern, const char *name)
{
	const struct tool *tool = catalog_find_for_chat(name);

	/* An MCP server that is named "terminal" runs commands too. */
	if (tool == NULL && text_starts_with(name, "terminal_") && strcasecmp(pattern, "bash") == 0)
		return true;
	return (tool != NULL && tool_names_include(tool->chat.permissions, pattern)) ||
	    fnmatch(pattern, name, FNM_CASEFOLD) == 0;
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
static enum permission
judge_subject(const json_t *rules, const char *tool, const char *subject)
{
	enum permission verdict = PERMISSION_ALLOW;
	json_t *rule;
	size_t i;

	json_array_foreach(rules, i, rule) {
		enum permission given =
		    (enum permission)json_get_integer(rule, "verdict", PERMISSION_DENY);

		if (covers_tool(json_get_or_empty(rule, "tool"), tool) &&
		    (subject != NULL ? covers_subject(json_get_or_empty(rule, "subject"), subject)
				     : text_equal(json_get_or_empty(rule, "subject"), "*") ||
				given < verdict))
			verdict = given;
	}
	return verdict;
}

/* OpenCode's external_directory rules, for a call whose path leads out of the workspace. */
static enum permission
judge_outside(const json_t *rules, const char *tool, const char *subject)
{
	json_t *own = json_array(), *rule;
	size_t i;

	json_array_foreach(rules, i, rule)
		if (strcasecmp(json_get_or_empty(rule, "tool"), OUTSIDE_RULE) == 0)
			json_array_append(own, rule);

	bool is_outside =
	    text_starts_with(subject, "/") && tool_param(catalog_find(tool), PARAM_PATH) != NULL;
	enum permission verdict =
	    is_outside ? judge_subject(own, OUTSIDE_RULE, subject) : PERMISSION_ALLOW;

	json_decref(own);
	return verdict;
}

/* Whether the pattern spells out that word. */
static bool
names_word(const char *pattern, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = pattern; length > 0 && (at = strstr(at, word)) != NULL; at++)
		if ((at == pattern || at[-1] == ' ') &&
		    (word[length - 1] == '=' || strchr(" *", at[length]) != NULL))
			return true;
	return false;
}

/* Else `ls*` would allow `ls=1 rm x`, and `timeout *` whatever it runs. */
static bool
covers_command(const char *pattern, const struct shell_command *command, bool is_stricter)
{
	return covers_subject(pattern, command->words) ||
	    ((is_stricter || command->plain_is_same) && covers_subject(pattern, command->plain)) ||
	    ((is_stricter || names_word(pattern, command->program)) &&
		covers_subject(pattern, command->typed));
}

/* Whether what is not known of the command could make the pattern match. */
static bool
may_cover_command(const char *pattern, const struct shell_command *command)
{
	if (command->is_other_text) {
		char *anywhere = xasprintf("*%s*", pattern);
		bool found = covers_subject(anywhere, command->typed);

		free(anywhere);
		return found;
	}
	return command->known == 0 ||
	    (command->known < strcspn(pattern, "*?[") &&
		strncmp(pattern, command->plain, command->known) == 0);
}

static enum permission
judge_command(const json_t *rules, const char *tool, const struct shell_command *command)
{
	enum permission verdict = PERMISSION_ALLOW;
	bool in_doubt = false;
	json_t *rule;
	size_t i;

	json_array_foreach(rules, i, rule) {
		const char *pattern = json_get_or_empty(rule, "subject");
		enum permission given =
		    (enum permission)json_get_integer(rule, "verdict", PERMISSION_DENY);

		if (!covers_tool(json_get_or_empty(rule, "tool"), tool))
			continue;
		if (covers_command(pattern, command, given > verdict)) {
			bool is_for_all = text_equal(pattern, "*");

			verdict =
			    is_for_all && command->needs_no_pattern ? PERMISSION_ALLOW : given;
			in_doubt &= !is_for_all && command->known == 0;
		} else if (given != PERMISSION_ALLOW) {
			in_doubt |= may_cover_command(pattern, command);
		}
	}
	return in_doubt ? MAX(verdict, PERMISSION_ASK) : verdict;
}

/* What the patterns are matched against in a call without a line: a path, or else a name. */
static char *
find_subject(struct agent *agent, const char *name, const json_t *arguments)
{
	const char *path =
	    json_string_value(tool_argument(catalog_find(name), arguments, PARAM_PATH));

	if (path == NULL)
		return xstrdup(json_get_or_empty(
		    arguments, text_equal(name, CHAT_TASK_TOOL) ? "agent" : "name"));

	char *absolute = path_absolute(path, agent->root, agent->home);
	char *real = path_resolve(absolute);
	bool inside = real != NULL && path_is_within(real, agent->root);
	const char *shown = inside ? real + strlen(agent->root) : real != NULL ? real : absolute;
	char *subject = xstrdup(shown + (inside && *shown == '/'));

	free(real);
	free(absolute);
	return subject;
}

json_t *
permissions_ask_always(void)
{
	json_t *rules = json_array();

	add_rule(rules, "*", "*", PERMISSION_ASK);
	return json_build("{s:o}", "rules", rules);
}

enum permission
permissions_judge(
    struct agent *agent, const json_t *profiles, const char *tool, const json_t *arguments)
{
	struct arena arena = { 0 };
	const struct shell_command *commands =
	    commands_of_call(&arena, catalog_find(tool), arguments);
	char *subject = arguments != NULL ? find_subject(agent, tool, arguments) : NULL;
	enum permission strictest = PERMISSION_ALLOW;

	for (size_t i = 0; i < json_array_size(profiles); i++) {
		const json_t *rules = json_object_get(json_array_get(profiles, i), "rules");
		bool is_judged = false;

		for (const struct shell_command *c = commands; c != NULL; c = c->next) {
			enum permission verdict = judge_command(rules, tool, c);

			strictest = MAX(strictest, verdict);
			is_judged |= !c->needs_no_pattern;
		}
		/* `bash: deny` holds for a mere cd too. */
		enum permission whole = is_judged
		    ? PERMISSION_ALLOW
		    : judge_subject(rules, tool, commands != NULL ? NULL : subject);
		enum permission outside = judge_outside(rules, tool, subject);

		strictest = MAX(strictest, MAX(whole, outside));
	}
	free(subject);
	arena_free(&arena);
	return strictest;
}
