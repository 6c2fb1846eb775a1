/* The agent in VS Code, from its documented shapes. */
#include "cli/hook/clients/map.h"

/* clang-format off */
static const struct client_tool tools[] = {
	{ "run_in_terminal|runTerminalCommand", map_command, .text = "command", .traits = RUNS_COMMAND },
	{ "read_file|view_image|read_notebook_cell_output|copilot_getNotebookSummary", map_read, .path = "filePath" },
	{ "create_file", map_write, .path = "filePath", .text = "content" },
	{ "create_directory", map_change, .path = "dirPath" },
	{ "replace_string_in_file", map_edit, .path = "filePath", .old = "oldString", .text = "newString" },
	{ "multi_replace_string_in_file", map_edit, .each = "replacements", .path = "filePath", .old = "oldString", .text = "newString", .traits = PATH_IN_EACH },
	{ "insert_edit_into_file|edit_notebook_file", map_change, .path = "filePath" },
	{ "apply_patch", map_patch, .text = "input" },
	{ "grep_search", map_search, .text = "query", .glob = "includePattern", .ignored = "includeIgnoredFiles" },
	{ "semantic_search", map_search, .text = "query" },
	{ "get_changed_files", map_search, .path = "repositoryPath" },
	{ "file_search", map_search, .glob = "query", .traits = NAMES_ONLY },
	{ "list_dir", map_search, .path = "path", .traits = NAMES_ONLY | READS_IGNORED },
	{ "read_project_structure|search_workspace_symbols|test_search", map_search, .traits = NAMES_ONLY },
	{ "fetch_webpage", map_fetch, .text = "urls" },
	{ 0 },
};

static const char *const bookkeeping[] = {
	"runSubagent", "search_subagent", "execution_subagent", "switch_agent",
	"manage_todo_list", "memory", "resolve_memory_file_uri", "tool_search",
	"vscode_askQuestions", "vscode_get_confirmation", "vscode_get_confirmation_with_options",
	"vscode_get_terminal_confirmation",
	"get_terminal_output", "get_task_output", "await_terminal", "kill_terminal",
	"get_errors", "test_failure", "get_vscode_api", "get_project_setup_info",
	NULL,
};

static const struct own_folder own_folders[] = {
	{ "XDG_CONFIG_HOME", ".config", "Code*/User/workspaceStorage/*/GitHub.copilot-chat/chat-session-resources/**" },
	{ "", ".copilot", "skills/**" },
	{ 0 },
};
/* clang-format on */

/* None of its tools has the name of one of Claude Code's. */
static bool
is_sender(const json_t *payload)
{
	return json_is_string(json_object_get(payload, "timestamp")) &&
	    json_object_get(payload, "permission_mode") == NULL &&
	    !client_knows_tool(&claude_client, json_get_or_empty(payload, "tool_name"));
}

static int
map_other(struct tool_use *use)
{
	return use_joined_name(use, "mcp_", "_");
}

/* It tells only of a code that is not 0. */
static int
exit_code(const json_t *payload)
{
	return exit_code_after(json_get_text(payload, "tool_response"), "exited with code ");
}

const struct hook_client vscode_client = {
	.name = "vscode",
	.is_sender = is_sender,
	.kind = kind_by_name,
	.fields = { "session_id|sessionId", "tool_use_id", "cwd", "tool_name", "tool_input" },
	.shows_notices = true,
	.tools = tools,
	.bookkeeping = bookkeeping,
	.map_other = map_other,
	.path_habits = PATH_TAKES_URI,
	.own_folders = own_folders,
	.exit_code = exit_code,
	.allow = claude_allow,
	.deny = claude_deny,
};
