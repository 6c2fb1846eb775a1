/* Codex. */
#include "cli/hook/clients/map.h"
#include "lib/text.h"

/* clang-format off */
static const struct client_tool tools[] = {
	{ "Bash", map_command, .text = "command", .traits = RUNS_COMMAND },
	{ "apply_patch", map_patch, .text = "command" },
	{ "view_image", map_read, .path = "path" },
	{ 0 },
};
/* clang-format on */

static enum hook_kind
kind(const json_t *payload)
{
	if (text_equal(json_get_text(payload, "hook_event_name"), "PermissionRequest"))
		return HOOK_PERMISSION;
	return kind_by_name(payload);
}

static int
map_other(struct tool_use *use)
{
	return use_joined_name(use, "mcp__", "__", false);
}

static json_t *
permission_answer(const char *behavior, json_t *message)
{
	return json_build("{s:{s:s, s:{s:s, s:o*}}}", "hookSpecificOutput", "hookEventName",
	    "PermissionRequest", "decision", "behavior", behavior, "message", message);
}

/* Codex takes an allow without a rewrite for an error. */
static json_t *
allow(const struct hook_event *event, json_t *rewritten)
{
	if (event->kind == HOOK_PERMISSION)
		return event->approves ? permission_answer("allow", NULL) : NULL;
	return rewritten != NULL ? claude_allow(event, rewritten) : NULL;
}

static json_t *
deny(const struct hook_event *event, const char *reason)
{
	if (event->kind == HOOK_PERMISSION)
		return permission_answer("deny", json_text(reason));
	return claude_deny(event, reason);
}

const struct hook_client codex_client = {
	.name = "codex",
	.kind = kind,
	.fields = { "session_id", NULL, "cwd", "tool_name", "tool_input" },
	.wraps = true,
	.shows_notices = true,
	.tools = tools,
	.bookkeeping = NAMES("spawn_agent", "update_plan"),
	.map_other = map_other,
	.allow = allow,
	.deny = deny,
};
