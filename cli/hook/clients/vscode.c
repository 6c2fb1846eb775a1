/* The agent in VS Code, from its documented shapes. */
#include "cli/hook/clients/map.h"

/* clang-format off */
static const struct client_tool tools[] = {
	{ "run_in_terminal", map_command, .text = "command", .traits = RUNS_COMMAND },
	{ "read_file", map_read, .path = "filePath" },
	{ "create_file", map_write, .path = "filePath", .text = "content" },
	{ "replace_string_in_file", map_edit, .path = "filePath", .old = "oldString", .text = "newString" },
	{ "apply_patch", map_patch, .text = "input" },
	{ 0 },
};
/* clang-format on */

static bool
is_sender(const json_t *payload)
{
	return json_is_string(json_object_get(payload, "timestamp")) &&
	    json_object_get(payload, "permission_mode") == NULL;
}

const struct hook_client vscode_client = {
	.name = "vscode",
	.is_sender = is_sender,
	.kind = kind_by_name,
	.fields = { "session_id|sessionId", "tool_use_id", "cwd", "tool_name", "tool_input" },
	.shows_notices = true,
	.tools = tools,
	.bookkeeping = NAMES("manage_todo_list", "runSubagent"),
	.path_habits = PATH_TAKES_URI,
	.allow = claude_allow,
	.deny = claude_deny,
};
