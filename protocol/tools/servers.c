#include "protocol/tools/servers.h"

/* clang-format off */
static const char *const origins[] = { "repository", "user", NULL };

const struct tool server_tools[] = {
	{
		.name = "workspace_tools",
		.summary = "List the extra tools that a workspace's own MCP servers offer.",
		.params = (const struct param[]){ { 0 } },
	},
	{
		.name = "workspace_call",
		.summary = "Call a tool that workspace_tools listed.",
		.traits = TOOL_CHANGES,
		.params = (const struct param[]){
			{ .name = "tool", .kind = PARAM_TEXT, .required = true, .max = SERVER_TOOL_NAME_MAX_BYTES },
			{ .name = "arguments", .kind = PARAM_OBJECT, .fallback = "{}" },
			{ 0 },
		},
	},
	{
		.name = "server_start",
		.summary = "Start, or connect to, one of a workspace's own MCP servers.",
		.traits = TOOL_CHANGES | TOOL_INTERNAL,
		.params = (const struct param[]){
			{ .name = "name", .kind = PARAM_TEXT, .required = true },
			{ .name = "origin", .kind = PARAM_CHOICE, .required = true, .choices = origins },
			{ .name = "command", .kind = PARAM_SHELL },
			{ .name = "definition", .kind = PARAM_OBJECT, .required = true },
			{ 0 },
		},
	},
	{ 0 },
};
/* clang-format on */
