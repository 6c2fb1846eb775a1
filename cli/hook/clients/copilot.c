/* GitHub Copilot CLI. */
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "cli/hook/clients/map.h"
#include "cli/hook/clients/transcript.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define NEW_SESSION_S 10
#define RECORD_WAIT_MS 1000
#define RECORD_POLL_MS 10

/* Under Claude Code's names, a patch is an Edit too. */
static int
map_edit_or_patch(struct tool_use *use)
{
	if (use_get(use, "input|patch") == NULL)
		return map_edit(use);
	if (use_check_alike(use, "input|patch|path") == -1)
		return -1;

	const char *patch = use_text(use, "input|patch");
	return patch != NULL ? use_patch(use, patch) : -1;
}

static int
map_editor(struct tool_use *use)
{
	const char *action = json_get_text(use->arguments, "command");

	if (text_equal(action, "view"))
		return map_read(use);
	return text_equal(action, "str_replace") ? map_edit(use) : map_change(use);
}

/* Its todos are in a database of the session's, from which only these words lead to a file. */
static int
map_sql(struct tool_use *use)
{
	const char *query = use_text(use, use->tool->text);
	const char *const *word =
	    NAMES("attach", "vacuum", "load_extension", "readfile", "writefile");

	if (query == NULL)
		return -1;
	while (*word != NULL && strcasestr(query, *word) == NULL)
		word++;
	return *word != NULL ? map_unknown(use) : 0;
}

/* clang-format off */
static const struct client_tool tools[] = {
	{ "bash|Bash", map_command, .text = "command", .traits = RUNS_COMMAND },
	{ "view|Read", map_read, .path = "path" },
	{ "create|Write", map_write, .path = "path", .text = "file_text" },
	{ "edit|str_replace|Edit", map_edit_or_patch, .path = "path", .old = "old_str", .text = "new_str" },
	{ "str_replace_editor", map_editor, .path = "path", .old = "old_str", .text = "new_str" },
	{ "apply_patch", map_patch, .text = "input|patch" },
	{ "grep|rg|Grep", map_search, .path = "paths|path", .text = "pattern", .glob = "glob", .type = "type", .traits = RIPGREP },
	{ "glob|Glob", map_search, .path = "paths|path", .glob = "pattern", .traits = NAMES_ONLY | READS_IGNORED },
	{ "web_fetch|WebFetch", map_fetch, .text = "url" },
	{ "web_search|WebSearch", map_web_search, .text = "query" },
	{ "sql", map_sql, .text = "query" },
	{ 0 },
};

static const char *const bookkeeping[] = {
	"task", "Task", "Agent", "read_agent", "write_agent", "list_agents", "task_complete",
	"update_todo", "TodoWrite", "report_intent", "exit_plan_mode",
	"ask_user", "AskUserQuestion", "store_memory", "vote_memory", "read_memories",
	"skill", "tool_search_tool", "fetch_copilot_cli_documentation",
	"read_bash", "stop_bash", "list_bash",
	NULL,
};

static const struct own_folder own_folders[] = {
	{ "COPILOT_HOME", ".copilot", "session-state/@/plan.md", .writable = true },
	{ "COPILOT_HOME", ".copilot", "session-state/@/files/**", .writable = true },
	{ "COPILOT_HOME", ".copilot", "session-state/@/checkpoints/**" },
	{ "COPILOT_HOME", ".copilot", "skills/**" },
	{ "TMPDIR", "/tmp", "*-copilot-tool-output-*.txt" },
	{ 0 },
};
/* clang-format on */

static bool
is_sender(const json_t *payload)
{
	return json_object_get(payload, "toolName") != NULL ||
	    (json_object_get(payload, "sessionId") != NULL && event_name(payload) == NULL &&
		json_object_get(payload, "tool_name") == NULL);
}

/* To a hook that is set up as for VS Code or Claude Code, it speaks much as they do. */
static bool
is_compatible_sender(const json_t *payload)
{
	const char *tool = json_get_text(payload, "tool_name");

	if (!json_is_string(json_object_get(payload, "timestamp")) ||
	    json_object_get(payload, "tool_use_id") != NULL ||
	    json_object_get(payload, "transcript_path") != NULL)
		return false;
	if (tool == NULL)
		return json_object_get(payload, "initial_prompt") != NULL;
	return client_knows_tool(&copilot_client, tool) || !client_knows_tool(&vscode_client, tool);
}

/* Its own payloads do not name their event. One that fits no other is judged, and so refused. */
static enum hook_kind
kind(const json_t *payload)
{
	if (json_object_get(payload, "toolResult") != NULL ||
	    (json_object_get(payload, "toolName") != NULL &&
		json_object_get(payload, "error") != NULL))
		return HOOK_AFTER;
	if (json_object_get(payload, "toolName") != NULL ||
	    json_object_get(payload, "toolArgs") != NULL)
		return HOOK_BEFORE;
	if (json_object_get(payload, "source") != NULL)
		return HOOK_START;
	if (json_object_get(payload, "reason") != NULL ||
	    json_object_get(payload, "agentName") != NULL)
		return HOOK_OTHER;
	return HOOK_BEFORE;
}

static int
map_other(struct tool_use *use)
{
	return use_joined_name(use, "", "-");
}

static void
own_names(const struct hook_event *event, json_t *names)
{
	json_array_append_new(names, json_text(event->session));
}

/* Copilot writes its record a moment late, so a fast model's first call can come before it. */
static void
await_record(const char *session_folder, const char *path)
{
	struct stat info;

	if (stat(session_folder, &info) == -1 ||
	    difftime(time(NULL), info.st_mtime) > NEW_SESSION_S)
		return;
	for (int waited_ms = 0;
	     waited_ms < RECORD_WAIT_MS && (stat(path, &info) == -1 || info.st_size == 0);
	     waited_ms += RECORD_POLL_MS)
		poll(NULL, 0, RECORD_POLL_MS);
}

/* Only the session's record tells of plan mode. */
static void
respect_mode(struct tool_use *use)
{
	const char *moved = getenv("COPILOT_HOME"), *session = use->event->session;
	char *folder = text_starts_with(moved, "/")
	    ? xasprintf("%s/session-state/%s", moved, session)
	    : xasprintf("%s/.copilot/session-state/%s", path_home(), session);
	char *path = path_join(folder, "events.jsonl");

	await_record(folder, path);
	json_t *change = transcript_find_last(path, "session.mode_changed", NULL, "data");
	if (text_equal(json_get_text(change, "newMode"), "plan"))
		use_only_to_plan(use);
	json_decref(change);
	free(path);
	free(folder);
}

static char *
project(const struct hook_event *event UNUSED)
{
	return copy_if_absolute(getenv("COPILOT_PROJECT_DIR"));
}

static int
exit_code(const json_t *payload)
{
	const char *text =
	    json_get_text(json_object_get(payload, "toolResult"), "textResultForLlm");

	if (text == NULL)
		text =
		    json_get_text(json_object_get(payload, "tool_result"), "text_result_for_llm");
	return exit_code_after(text, "with exit code ");
}

static json_t *
allow(const struct hook_event *event, json_t *rewritten)
{
	if (event->kind != HOOK_BEFORE || !event->approves)
		return NULL;
	return json_build("{s:s, s:O*}", "permissionDecision", "allow", "modifiedArgs", rewritten);
}

static json_t *
deny(const struct hook_event *event UNUSED, const char *reason)
{
	return json_build("{s:s, s:o}", "permissionDecision", "deny", "permissionDecisionReason",
	    json_text(reason));
}

/* clang-format off */
#define COPILOT \
	.name = "copilot", .wraps = true, .tools = tools, .bookkeeping = bookkeeping, \
	.map_other = map_other, .own_folders = own_folders, .own_names = own_names, \
	.respect_mode = respect_mode, .project = project, .exit_code = exit_code
/* clang-format on */

const struct hook_client copilot_client = {
	COPILOT,
	.is_sender = is_sender,
	.kind = kind,
	.fields = { "parentAgentId|sessionId", NULL, "cwd", "toolName", "toolArgs" },
	.allow = allow,
	.deny = deny,
};

const struct hook_client copilot_compatible_client = {
	COPILOT,
	.is_sender = is_compatible_sender,
	.kind = kind_by_name,
	.fields = { "parent_agent_id|session_id", NULL, "cwd", "tool_name", "tool_input" },
	.allow = claude_allow,
	.deny = claude_deny,
};
