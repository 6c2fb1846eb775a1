/* Claude Code. */
#include <string.h>

#include "cli/hook/clients/map.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/git/repository.h"

static int
map_monitor(struct tool_use *use)
{
	const char *url = json_get_text(use_get(use, "ws"), "url");

	if (url != NULL && use_get(use, use->tool->text) == NULL)
		return use_fetch(use, url);
	return url == NULL ? map_command(use) : use_refuse(use, "ws", "left out beside a command");
}

static int
map_exit_worktree(struct tool_use *use)
{
	return text_equal(json_get_text(use->arguments, "action"), "keep") ? 0 : map_unknown(use);
}

/* clang-format off */
static const struct client_tool tools[] = {
	{ "Bash", map_command, .text = "command", .traits = RUNS_COMMAND },
	{ "Monitor", map_monitor, .text = "command", .traits = RUNS_COMMAND },
	{ "Read", map_read, .path = "file_path" },
	{ "NotebookRead", map_read, .path = "notebook_path" },
	{ "LSP", map_read, .path = "filePath" },
	{ "Write", map_write, .path = "file_path", .text = "content" },
	{ "Edit", map_edit, .path = "file_path", .old = "old_string", .text = "new_string", .all = "replace_all" },
	{ "MultiEdit", map_edit, .path = "file_path", .each = "edits", .old = "old_string", .text = "new_string", .all = "replace_all" },
	{ "NotebookEdit", map_change, .path = "notebook_path" },
	{ "Grep", map_search, .path = "path", .text = "pattern", .glob = "glob", .type = "type", .traits = RIPGREP },
	{ "Glob", map_search, .path = "path", .glob = "pattern", .traits = NAMES_ONLY | READS_IGNORED },
	{ "LS", map_search, .path = "path", .traits = NAMES_ONLY | READS_IGNORED },
	{ "WebFetch", map_fetch, .text = "url" },
	{ "WebSearch", map_web_search, .text = "query" },
	{ "ExitWorktree", map_exit_worktree },
	{ 0 },
};

static const char *const bookkeeping[] = {
	"Agent", "Task", "ListAgents", "SendMessage",
	"TodoWrite", "TodoRead", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate",
	"EnterPlanMode", "ExitPlanMode", "ProposeGoal", "ReportFindings", "StructuredOutput",
	"AskUserQuestion", "PushNotification", "ReadNotifications",
	"Skill", "ToolSearch", "ListMcpResourcesTool", "RefreshMcpTools", "WaitForMcpServers",
	"TaskOutput", "TaskStop", "BashOutput", "KillShell", "KillBash",
	"ScheduleWakeup", "CronList", "CronDelete",
	NULL,
};

static const struct own_folder own_folders[] = {
	{ "CLAUDE_CONFIG_DIR", ".claude", "projects/@/memory/**", .writable = true },
	{ "CLAUDE_CONFIG_DIR", ".claude", "agent-memory/**", .writable = true },
	{ "CLAUDE_CONFIG_DIR", ".claude", "plans/*.md", .writable = true },
	{ "CLAUDE_CONFIG_DIR", ".claude", "projects/@/*/tool-results/**" },
	{ "CLAUDE_CONFIG_DIR", ".claude", "projects/@/*/subagents/**" },
	{ "CLAUDE_CONFIG_DIR", ".claude", "todos/**" },
	{ "CLAUDE_CONFIG_DIR", ".claude", "skills/**" },
	{ "CLAUDE_CONFIG_DIR", ".claude", "plugins/**/skills/**" },
	{ "CLAUDE_CODE_TMPDIR|TMPDIR", "/tmp", "claude-*/@/*/scratchpad/**", .writable = true },
	{ "CLAUDE_CODE_TMPDIR|TMPDIR", "/tmp", "claude-*/@/*/tasks/**" },
	{ 0 },
};
/* clang-format on */

/* Its memory is named after the repository, and in a worktree after the main one. */
static void
own_names(const struct hook_event *event, json_t *names)
{
	char *folder = xstrdup(event->project);
	struct git_reader reader = { 0 };
	struct git_repository repository;

	names_add_from_transcript(names, event, "/projects/");
	names_add_slug(names, folder);
	while (*folder != '\0' && git_top_marker(folder) == 0)
		*strrchr(folder, '/') = '\0';
	if (*folder != '\0' && git_repository_open(&reader, folder, &repository)) {
		char *common = path_tidy(repository.common), *main_tree = path_parent(common);

		names_add_slug(names, folder);
		names_add_slug(names, main_tree);
		free(main_tree);
		free(common);
		git_repository_clear(&repository);
	}
	free(folder);
}

static int
map_other(struct tool_use *use)
{
	const json_t *server = json_object_get(use->event->payload, "mcp_server");
	const char *name = json_get_text(server, "name");

	if (name == NULL || !text_starts_with(use->name, "mcp__"))
		return use_joined_name(use, "mcp__", "__");

	/* In a tool's name, the server's has _ in place of odd characters. */
	const char *joined = use->name + strlen("mcp__");
	const char *tool =
	    strstr(joined + (text_starts_with(joined, name) ? strlen(name) : 0), "__");
	bool is_persons =
	    tool_names_include(NAMES("user", "local", "dynamic", "enterprise", "managed"),
		json_get_or_empty(server, "source"));

	if (tool == NULL)
		return map_unknown(use);
	char *spelt = xstrndup(joined, (size_t)(tool - joined));
	int status = use_server_tool(use, spelt, tool + strlen("__"),
	    is_persons && text_equal(name, spelt) ? SERVER_PERSONS : SERVER_PROJECTS);
	free(spelt);
	return status;
}

static void
respect_mode(struct tool_use *use)
{
	if (text_equal(json_get_text(use->event->payload, "permission_mode"), "plan"))
		use_only_to_plan(use);
}

static char *
project(const struct hook_event *event UNUSED)
{
	return copy_if_absolute(getenv("CLAUDE_PROJECT_DIR"));
}

static int
exit_code(const json_t *payload)
{
	const char *error = json_get_text(payload, "error");
	const json_t *response = json_object_get(payload, "tool_response");

	if (error == NULL)
		return response == NULL || json_object_get(response, "backgroundTaskId") != NULL ||
			json_object_get(response, "returnCodeInterpretation") != NULL
		    ? -1
		    : 0;

	char *first = xstrndup(error, strcspn(error, "\n"));
	int code = exit_code_after(first, "Exit code ");
	free(first);
	return code;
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

/* Its screen folds the reason away, and with it the command that approves or mends. */
static json_t *
deny(const struct hook_event *event, const char *reason)
{
	json_t *answer = claude_deny(event, reason);

	json_object_update_new(answer, hook_answer_notice(event, reason));
	return answer;
}

const struct hook_client claude_client = {
	.name = "claude",
	.kind = kind_by_name,
	.fields = { "session_id", "tool_use_id", "cwd", "tool_name", "tool_input" },
	.wraps = true,
	.keeps_cwd = true,
	.shows_notices = true,
	.tools = tools,
	.bookkeeping = bookkeeping,
	.map_other = map_other,
	.respect_mode = respect_mode,
	.path_habits = PATH_EXPANDS_HOME | PATH_TRIMS,
	.own_folders = own_folders,
	.own_names = own_names,
	.project = project,
	.exit_code = exit_code,
	.allow = claude_allow,
	.deny = deny,
};
