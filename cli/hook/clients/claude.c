/* Claude Code. */
#include "cli/hook/clients/map.h"
#include "lib/text.h"

/* clang-format off */
static const struct client_tool tools[] = {
	{ "Bash", map_command, .text = "command", .traits = RUNS_COMMAND },
	{ "Read", map_read, .path = "file_path" },
	{ "Write", map_write, .path = "file_path", .text = "content" },
	{ "Edit", map_edit, .path = "file_path", .old = "old_string", .text = "new_string", .all = "replace_all" },
	{ "Grep", map_search, .path = "path", .text = "pattern", .glob = "glob" },
	{ "Glob", map_search, .path = "path", .glob = "pattern", .traits = NAMES_ONLY | READS_IGNORED },
	{ "WebFetch", map_fetch, .text = "url" },
	{ "WebSearch", map_web_search, .text = "query" },
	{ 0 },
};
/* clang-format on */

static int
map_other(struct tool_use *use)
{
	return use_joined_name(use, "mcp__", "__", false);
}

static char *
project(const struct hook_event *event UNUSED, const char *state_dir UNUSED)
{
	const char *folder = getenv("CLAUDE_PROJECT_DIR");

	return text_starts_with(folder, "/") ? xstrdup(folder) : NULL;
}

json_t *
claude_allow(const struct hook_event *event, json_t *rewritten)
{
	if (event->kind != HOOK_BEFORE || (!event->approves && rewritten == NULL))
		return NULL;
	return json_build("{s:{s:s, s:s*, s:O*}}", "hookSpecificOutput", "hookEventName",
	    "PreToolUse", "permissionDecision", event->approves ? "allow" : NULL, "updatedInput",
	    rewritten);
}

json_t *
claude_deny(const struct hook_event *event UNUSED, const char *reason)
{
	return json_build("{s:{s:s, s:s, s:o}}", "hookSpecificOutput", "hookEventName",
	    "PreToolUse", "permissionDecision", "deny", "permissionDecisionReason",
	    json_text(reason));
}

const struct hook_client claude_client = {
	.name = "claude",
	.kind = kind_by_name,
	.fields = { "session_id", "tool_use_id", "cwd", "tool_name", "tool_input" },
	.wraps = true,
	.keeps_cwd = true,
	.shows_notices = true,
	.tools = tools,
	.bookkeeping = NAMES("Agent", "Task", "TodoWrite"),
	.map_other = map_other,
	.path_habits = PATH_EXPANDS_HOME | PATH_TRIMS,
	.project = project,
	.allow = claude_allow,
	.deny = claude_deny,
};
