#include "agent/chat/calls/aliases.h"

#include <ctype.h>
#include <string.h>

#include "agent/chat/calls/toolset.h"
#include "lib/text.h"

/* Other names for the parameters of any tool, as fold() gives them. */
static const struct {
	const char *name;
	const char *const *aliases;
} argument_aliases[] = {
	{ "path", NAMES("filepath", "file", "filename", "directory", "dir") },
	{ "old_text", NAMES("oldstring", "oldstr", "old") },
	{ "new_text", NAMES("newstring", "newstr", "new") },
	{ "content", NAMES("contents", "text", "filetext") },
	{ "command", NAMES("cmd") },
	{ "working_directory", NAMES("cwd", "workdir") },
	{ "pattern", NAMES("query", "regex") },
	{ "glob", NAMES("include") },
	{ "terminal_id", NAMES("id", "terminal") },
	{ "name", NAMES("skill") },
	{ "agent", NAMES("subagenttype", "subagent", "name") },
	{ "prompt", NAMES("task", "message") },
	{ "todos", NAMES("items", "tasks") },
};

/* Remarks that other agents' tools take. Any other unknown argument is refused. */
static const char *const ignored_arguments[] = { "description", "explanation", "reason",
	"workspace", NULL };

/* "readfile" for Read_File. */
static char *
fold(const char *name)
{
	struct buf folded = { 0 };

	for (; *name != '\0'; name++)
		if (strchr("_- ", *name) == NULL)
			buf_putc(&folded, (char)tolower((unsigned char)*name));
	return buf_take(&folded);
}

static bool
means(const char *folded, const char *name, const char *const *aliases)
{
	char *own = fold(name),
	     *short_form = fold(text_starts_with(name, "agent_") ? name + 6 : name);
	bool found = text_equal(folded, own) || text_equal(folded, short_form) ||
	    tool_names_include(aliases, folded);

	free(short_form);
	free(own);
	return found;
}

static bool
means_tool(const char *folded, const char *name)
{
	const struct tool *tool = catalog_find_for_chat(name);

	return means(folded, name, tool != NULL ? tool->chat.aliases : NULL);
}

static bool
means_param(const char *folded, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(argument_aliases); i++)
		if (text_equal(argument_aliases[i].name, name))
			return means(folded, name, argument_aliases[i].aliases);
	return means(folded, name, NULL);
}

const char *
aliases_find_tool(const json_t *offered, const char *given)
{
	const char *name, *found = NULL;

	for (size_t i = 0; (name = toolset_name_at(offered, i)) != NULL; i++)
		if (text_equal(name, given))
			return name;

	char *folded = fold(text_starts_with(given, "functions.") ? strchr(given, '.') + 1 : given);
	for (size_t i = 0; found == NULL && (name = toolset_name_at(offered, i)) != NULL; i++)
		if (means_tool(folded, name))
			found = name;
	for (size_t i = 0; found == NULL && catalog_at(i) != NULL; i++)
		if (toolset_takes(catalog_at(i)) && means_tool(folded, catalog_at(i)->name))
			found = catalog_at(i)->name;
	free(folded);
	return found;
}

static void
rename_argument(const struct param *params, json_t *arguments, const char *key, json_t *value)
{
	const struct param *param;

	for (param = params; param->name != NULL; param++)
		if (text_equal(param->name, key))
			return;

	char *folded = fold(key);
	for (param = params; param->name != NULL; param++)
		if (json_object_get(arguments, param->name) == NULL &&
		    means_param(folded, param->name))
			break;
	if (param->name != NULL)
		json_object_set(arguments, param->name, value);
	if (param->name != NULL || tool_names_include(ignored_arguments, folded))
		json_object_del(arguments, key);
	free(folded);
}

void
aliases_rename_arguments(const char *tool, json_t *arguments)
{
	const struct tool *declared = catalog_find_for_chat(tool);
	json_t *given = json_copy(arguments), *value;
	const char *key;

	json_object_foreach(given, key, value)
		if (declared != NULL)
			rename_argument(declared->params, arguments, key, value);
	json_decref(given);
}

json_t *
aliases_parse_arguments(const char *text)
{
	struct error ignored;
	json_t *value =
	    text_is_blank(text) ? json_object() : json_parse(text, strlen(text), &ignored);

	/* Some servers encode the arguments twice. */
	if (json_is_string(value)) {
		json_t *inner =
		    json_parse(json_string_value(value), json_string_length(value), &ignored);

		json_decref(value);
		value = inner;
	}
	if (json_is_object(value))
		return value;
	json_decref(value);
	return NULL;
}
