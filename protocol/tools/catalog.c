#include "protocol/tools/catalog.h"

#include "lib/text.h"
#include "protocol/chat.h"
#include "protocol/tools/commands.h"
#include "protocol/tools/files.h"
#include "protocol/tools/memory.h"
#include "protocol/tools/servers.h"
#include "protocol/tools/terminals.h"
#include "protocol/tools/web.h"

static const struct tool workspace_tools[] = {
	{
	    .name = "workspace_list",
	    .summary = "List the open workspaces. Call this first: other tools take one's name.",
	    .traits = TOOL_NO_WORKSPACE,
	    .params = (const struct param[]){ { 0 } },
	},
	{ 0 },
};

static const struct tool *const families[] = {
	workspace_tools,
	terminal_tools,
	file_tools,
	command_tools,
	web_tools,
	memory_tools,
	server_tools,
	chat_tools,
};

const struct tool *
catalog_at(size_t index)
{
	for (size_t i = 0; i < COUNT_OF(families); i++)
		for (const struct tool *tool = families[i]; tool->name != NULL; tool++)
			if (index-- == 0)
				return tool;
	return NULL;
}

const struct tool *
catalog_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(families); i++)
		for (const struct tool *tool = families[i]; tool->name != NULL; tool++)
			if (text_equal(name, tool->name))
				return tool;
	return NULL;
}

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
