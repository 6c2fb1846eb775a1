#include "protocol/tools/catalog.h"

#include "lib/text.h"
#include "protocol/tools/families.h"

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
	network_tools,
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

static const struct tool *
find_in(const struct tool *family, const char *name)
{
	for (const struct tool *tool = family; tool->name != NULL; tool++)
		if (text_equal(name, tool->name))
			return tool;
	return NULL;
}

const struct tool *
catalog_find(const char *name)
{
	const struct tool *tool = NULL;

	for (size_t i = 0; i < COUNT_OF(families) && tool == NULL; i++)
		tool = find_in(families[i], name);
	return tool;
}

const struct tool *
catalog_find_for_chat(const char *name)
{
	const struct tool *tool = catalog_find(name);

	return tool != NULL ? tool : find_in(chat_own_tools, name);
}
