#include "agent/tools/tools.h"

#include "agent/tools/command.h"
#include "agent/tools/common.h"
#include "agent/tools/files/files.h"
#include "agent/tools/files/search.h"
#include "agent/tools/memory/store.h"
#include "agent/tools/memory/tools.h"
#include "agent/tools/skills/tools.h"
#include "agent/tools/web/search.h"

static const struct handler handlers[] = {
	{ .name = "agent_read_file", .run = files_read },
	{ .name = "agent_write_file", .run = files_write, .preview = files_preview_write },
	{ .name = "agent_edit_file", .run = files_edit, .preview = files_preview_edit },
	{ .name = "agent_search", .run = search_run },
	{ .name = "agent_execute_command", .run = command_execute },
	{ .name = "agent_list_skills", .run = skills_list },
	{ .name = "agent_run_skill", .run = skills_run, .locate = skills_locate },
	{ .name = "agent_web_search", .run = web_search_run },
	{ .name = "agent_memory_save", .run = memory_save },
	{ .name = "agent_memory_load", .run = memory_load },
	{ .name = "agent_memory_list", .run = memory_list },
	{ .name = "agent_memory_delete", .run = memory_delete },
	{ .name = "agent_memory_search", .run = memory_search },
	{ 0 },
};

static int
start(struct agent *agent, struct error *err UNUSED)
{
	agent->tools = xcalloc(1, sizeof(*agent->tools));
	return 0;
}

static void
stop(struct agent *agent)
{
	if (agent->tools != NULL)
		memory_store_close(agent->tools->memory);
	free(agent->tools);
	agent->tools = NULL;
}

const struct agent_part tools_part = { .tools = handlers, .start = start, .stop = stop };
