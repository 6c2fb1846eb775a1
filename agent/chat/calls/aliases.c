#include "agent/chat/calls/aliases.h"

#include <ctype.h>
#include <string.h>

#include "agent/chat/calls/toolset.h"
#include "lib/text.h"

/* Aliases are folded, and stand between blanks. */
struct alias {
	const char *name, *aliases;
};

static const struct alias tool_aliases[] = {
	{ "agent_read_file", " read cat view " },
	{ "agent_write_file", " write createfile " },
	{ "agent_edit_file", " edit strreplace " },
	{ "agent_search", " grep glob searchfiles listfiles " },
	{ "agent_execute_command", " bash shell runcommand execute " },
	{ "agent_run_skill", " skill " },
	{ TOOL_TODO, " todo todos updatetodos " },
};

static const struct alias argument_aliases[] = {
	{ "path", " filepath file filename directory dir " },
	{ "old_text", " oldstring oldstr old " },
	{ "new_text", " newstring newstr new " },
	{ "content", " contents text filetext " },
	{ "command", " cmd " },
	{ "working_directory", " cwd workdir " },
	{ "pattern", " query regex " },
	{ "glob", " include " },
	{ "terminal_id", " id terminal " },
	{ "name", " skill " },
	{ "agent", " subagenttype subagent name " },
	{ "prompt", " task message " },
	{ "todos", " items tasks " },
};

/* Remarks that other agents' tools take. Any other unknown argument is refused. */
static const char remarks[] = " description explanation reason workspace ";

/* " readfile " for Read_File. */
static char *
fold(const char *name)
{
	struct buf folded = { 0 };

	buf_putc(&folded, ' ');
	for (; *name != '\0'; name++)
		if (strchr("_- ", *name) == NULL)
			buf_putc(&folded, (char)tolower((unsigned char)*name));
	buf_putc(&folded, ' ');
	return buf_take(&folded);
}

static bool
means(const char *folded, const char *name, const struct alias *aliases, size_t count)
{
	char *own = fold(name),
	     *short_form = fold(text_starts_with(name, "agent_") ? name + 6 : name);
	bool found = text_equal(folded, own) || text_equal(folded, short_form);

	for (size_t i = 0; i < count && !found; i++)
		found =
		    text_equal(aliases[i].name, name) && strstr(aliases[i].aliases, folded) != NULL;
	free(short_form);
	free(own);
	return found;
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
		if (means(folded, name, tool_aliases, COUNT_OF(tool_aliases)))
			found = name;
	for (size_t i = 0; found == NULL && catalog_at(i) != NULL; i++)
		if (toolset_takes(catalog_at(i)) &&
		    means(folded, catalog_at(i)->name, tool_aliases, COUNT_OF(tool_aliases)))
			found = catalog_at(i)->name;
	free(folded);
	return found;
}

static const struct param *
params_of(const char *tool)
{
	static const struct param task[] = { { .name = "agent" }, { .name = "prompt" }, { 0 } };
	static const struct param todo[] = { { .name = "todos" }, { 0 } };

	if (catalog_find(tool) != NULL)
		return catalog_find(tool)->params;
	return text_equal(tool, TOOL_TASK) ? task : text_equal(tool, TOOL_TODO) ? todo : NULL;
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
		    means(folded, param->name, argument_aliases, COUNT_OF(argument_aliases)))
			break;
	if (param->name != NULL)
		json_object_set(arguments, param->name, value);
	if (param->name != NULL || strstr(remarks, folded) != NULL)
		json_object_del(arguments, key);
	free(folded);
}

void
aliases_rename_arguments(const char *tool, json_t *arguments)
{
	const struct param *params = params_of(tool);
	json_t *given = json_copy(arguments), *value;
	const char *key;

	json_object_foreach(given, key, value)
		if (params != NULL)
			rename_argument(params, arguments, key, value);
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
