/* Gemini CLI. */
#include "cli/hook/clients/map.h"

/* clang-format off */
static const struct client_tool tools[] = {
	{ "run_shell_command", map_command, .text = "command", .path = "dir_path", .traits = RUNS_COMMAND },
	{ "read_file", map_read, .path = "file_path" },
	{ "write_file", map_write, .path = "file_path", .text = "content" },
	{ "replace", map_edit, .path = "file_path", .old = "old_string", .text = "new_string", .all = "allow_multiple" },
	{ "web_fetch", map_fetch_in_prose, .text = "prompt" },
	{ 0 },
};
/* clang-format on */

static int
map_other(struct tool_use *use)
{
	const json_t *context = json_object_get(use->event->payload, "mcp_context");
	const char *server = json_get_text(context, "server_name");
	const char *tool = json_get_text(context, "tool_name");

	if (server == NULL || tool == NULL)
		return map_unknown(use);
	return use_server_tool(use, server, tool, false);
}

static json_t *
allow(const struct hook_event *event, json_t *rewritten)
{
	if (event->kind != HOOK_BEFORE || !event->approves)
		return NULL;
	return json_build("{s:s, s:o*}", "decision", "allow", "hookSpecificOutput",
	    rewritten != NULL ? json_build("{s:O}", "tool_input", rewritten) : NULL);
}

static json_t *
deny(const struct hook_event *event UNUSED, const char *reason)
{
	return json_build("{s:s, s:o}", "decision", "deny", "reason", json_text(reason));
}

const struct hook_client gemini_client = {
	.name = "gemini",
	.kind = kind_by_name,
	.fields = { "session_id", NULL, "cwd", "tool_name", "tool_input" },
	.wraps = true,
	.shows_notices = true,
	.tools = tools,
	.bookkeeping = NAMES("invoke_agent", "complete_task", "write_todos"),
	.map_other = map_other,
	.allow = allow,
	.deny = deny,
};
