#include "protocol/tools/tool.h"

#include <strings.h>

const struct param *
tool_param(const struct tool *tool, enum param_kind kind)
{
	if (tool == NULL)
		return NULL;
	for (const struct param *param = tool->params; param->name != NULL; param++)
		if (param->kind == kind)
			return param;
	return NULL;
}

json_t *
tool_argument(const struct tool *tool, const json_t *arguments, enum param_kind kind)
{
	const struct param *param = tool_param(tool, kind);

	return param != NULL ? json_object_get(arguments, param->name) : NULL;
}

bool
tool_has_chat_trait(const struct tool *tool, enum tool_chat_trait trait)
{
	return tool != NULL && (tool->chat.traits & trait) != 0;
}

const struct tool_heading *
tool_heading(const struct tool *tool, const json_t *arguments)
{
	for (size_t i = 0; tool != NULL && i < COUNT_OF(tool->chat.headings); i++) {
		const struct tool_heading *heading = &tool->chat.headings[i];

		if (heading->param != NULL && json_get_text(arguments, heading->param) != NULL)
			return heading;
	}
	return NULL;
}

bool
tool_names_include(const char *const *names, const char *name)
{
	for (; names != NULL && *names != NULL; names++)
		if (strcasecmp(*names, name) == 0)
			return true;
	return false;
}
