/* Slips in the names of tools, of their arguments and of clients. */
#include "lib/spelling.h"
#include "lib/text.h"
#include "policy/shell/names.h"
#include "policy/typos.h"
#include "protocol/hooks.h"
#include "protocol/tools/arguments.h"
#include "protocol/tools/servers.h"

/* A shared first word does not count, or terminal_send would pass for terminal_read. */
static bool
is_misspelling(const char *name, const char *tool_name)
{
	size_t family = strcspn(tool_name, "_") + 1;
	size_t shared = strncmp(name, tool_name, family) == 0 ? family : 0;

	return spelling_is_near(name + shared, tool_name + shared);
}

static enum typo
check_tool_name(const struct policy *policy, const char *name, struct error *err)
{
	const struct tool *tool;

	if (catalog_find(name) != NULL)
		return TYPO_NONE;
	for (size_t i = 0; (tool = catalog_at(i)) != NULL; i++) {
		/* Clients show it as mcp__signalbox__agent_write_file. */
		bool has_prefix =
		    strstr(name, "signalbox__") != NULL && text_ends_with(name, tool->name);

		if (has_prefix || (!is_server_tool(name) && is_misspelling(name, tool->name))) {
			error_set(err, ERR_BAD_REQUEST,
			    "there is no tool \"%.100s\"; did you mean %s?", name, tool->name);
			return policy->backend != NULL || has_prefix ? TYPO_POSSIBLE : TYPO_CERTAIN;
		}
	}
	if (policy->backend != NULL || is_server_tool(name))
		return TYPO_NONE;
	error_set(err, ERR_BAD_REQUEST,
	    "signalbox has no tool \"%.100s\", and an MCP server's tools are named SERVER__TOOL",
	    name);
	return TYPO_POSSIBLE;
}

static enum typo
check_tool_regex(const struct policy *policy, const char *regex, struct error *err)
{
	if (policy->backend != NULL || is_server_tool(regex))
		return TYPO_NONE;

	struct pattern *pattern = pattern_compile(regex, true, err);
	struct pattern_budget budget = { 0 };
	bool matches = pattern == NULL;

	for (size_t i = 0; !matches && catalog_at(i) != NULL; i++)
		matches = pattern_admits(pattern, catalog_at(i)->name, &budget);
	pattern_free(pattern);
	if (matches)
		return TYPO_NONE;
	error_set(err, ERR_BAD_REQUEST, "'%.200s' matches none of signalbox's tools", regex);
	return TYPO_POSSIBLE;
}

/* The regex without ^, $ and the ?: of groups, none of which matter to a whole name. */
static char *
simplified(const char *regex)
{
	char *simple = xstrdup(regex), *out = simple;

	for (const char *at = regex; *at != '\0'; at++) {
		if (!is_one_of(*at, "^$"))
			*out++ = *at;
		at += text_starts_with(at, "(?:") ? 2 : 0;
	}
	*out = '\0';
	return simple;
}

/* Adds those of a|b_(c|d). Returns false if there are deeper groups, or repeated ones. */
static bool
add_alternatives(json_t *names, const char *regex)
{
	for (const char *at = regex; *at != '\0'; at += *at == '|') {
		int head = (int)strcspn(at, "|(");
		const char *choice = at + head + (at[head] == '(');
		const char *close = at[head] == '(' ? strchrnul(choice, ')') : choice;
		const char *tail = close + (*close == ')');
		int tail_length = (int)strcspn(tail, "|");

		if (strcspn(choice, "(") < (size_t)(tail + tail_length - choice) ||
		    is_one_of(*choice, "?*") || is_one_of(*tail, "?*+{"))
			return false;
		for (int length; choice <= close; choice += length + 1) {
			length = choice < close ? (int)strcspn(choice, "|)") : 0;
			json_array_append_new(names,
			    json_sprintf(
				"%.*s%.*s%.*s", head, at, length, choice, tail_length, tail));
		}
		at = tail + tail_length;
	}
	return true;
}

/* One that is dead must not hide behind the others. A regex that is too intricate stays whole. */
static json_t *
alternatives_of(const char *regex)
{
	json_t *names = json_array();
	char *simple = simplified(regex);

	if (strpbrk(regex, "[\\") != NULL || !add_alternatives(names, simple)) {
		json_array_clear(names);
		json_array_append_new(names, json_text(regex));
	}
	free(simple);
	return names;
}

static enum typo
check_arguments(const struct rule *rule, const json_t *tool_names, struct error *err)
{
	for (size_t i = 0; i < rule->argument_count; i++) {
		bool taken = false;

		for (size_t k = 0; k < json_array_size(tool_names); k++) {
			const struct tool *tool =
			    catalog_find(json_string_value(json_array_get(tool_names, k)));

			taken |=
			    tool == NULL || arguments_find(tool, rule->arguments[i].name) != NULL;
		}
		if (!taken) {
			error_set(err, ERR_BAD_REQUEST, "%.200s takes no argument \"%.100s\"",
			    pattern_text(rule->tool), rule->arguments[i].name);
			return TYPO_CERTAIN;
		}
	}
	return TYPO_NONE;
}

enum typo
typos_find_in_names(const struct policy *policy, const struct rule *rule, struct error *err)
{
	if (rule->tool == NULL)
		return TYPO_NONE;

	json_t *names = alternatives_of(pattern_text(rule->tool)), *each;
	enum typo worst = policy->backend == NULL ? check_arguments(rule, names, err) : TYPO_NONE;
	size_t index;

	json_array_foreach(names, index, each) {
		const char *name = json_string_value(each);
		struct error cause;
		enum typo found = name[strspn(name, LOWER UPPER DIGITS "_-")] == '\0'
		    ? check_tool_name(policy, name, &cause)
		    : check_tool_regex(policy, name, &cause);

		if (found > worst) {
			worst = found;
			*err = cause;
		}
	}
	json_decref(names);
	return worst;
}

const char *
typos_client_of(const struct rule *rule)
{
	static const char *const clients[] = { "", HOOKS_CLIENTS };
	struct pattern_budget budget = { 0 };

	for (size_t i = 0; i < COUNT_OF(clients); i++)
		if (pattern_admits(rule->client, clients[i], &budget))
			return clients[i];
	return NULL;
}
