/* Cursor, from its documented shapes. */
#include <string.h>

#include "cli/hook/clients/map.h"
#include "lib/text.h"

/* clang-format off */
static const struct client_tool tools[] = {
	{ "Shell", map_command, .text = "command", .path = "cwd|working_directory", .traits = RUNS_COMMAND },
	{ "Read", map_read, .path = "file_path|path" },
	{ "Write", map_write, .path = "file_path|path", .text = "content|contents" },
	{ "Delete", map_delete, .path = "file_path|path" },
	{ 0 },
};
/* clang-format on */

static bool
is_sender(const json_t *payload)
{
	return json_object_get(payload, "cursor_version") != NULL ||
	    json_object_get(payload, "workspace_roots") != NULL;
}

static char *
project(const struct hook_event *event, const char *state_dir UNUSED)
{
	const char *root = json_string_value(
	    json_array_get(json_object_get(event->payload, "workspace_roots"), 0));

	return text_starts_with(root, "/") ? xstrdup(root) : NULL;
}

/* Empty output blocks the call. */
static json_t *
allow(const struct hook_event *event, json_t *rewritten UNUSED)
{
	return event->kind == HOOK_BEFORE ? json_build("{s:s}", "permission", "allow")
					  : json_object();
}

static json_t *
deny(const struct hook_event *event UNUSED, const char *reason)
{
	return json_build("{s:s, s:o, s:o}", "permission", "deny", "user_message",
	    json_text(reason), "agent_message", json_text(reason));
}

const struct hook_client cursor_client = {
	.name = "cursor",
	.is_sender = is_sender,
	.kind = kind_by_name,
	.fields = { "conversation_id|session_id", "tool_use_id", "cwd", "tool_name", "tool_input" },
	.tools = tools,
	.bookkeeping = NAMES("Task"),
	.path_habits = PATH_EXPANDS_HOME | PATH_TAKES_URI,
	.project = project,
	.allow = allow,
	.deny = deny,
};
