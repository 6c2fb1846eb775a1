/* Cursor, from its documented shapes. */
#include <string.h>

#include "cli/hook/clients/map.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/tools/catalog.h"

static int
map_write_or_edit(struct tool_use *use)
{
	bool is_edit =
	    use_get(use, use->tool->text) == NULL && use_get(use, "new_string|edits") != NULL;

	return is_edit ? map_change(use) : map_write(use);
}

/* clang-format off */
static const struct client_tool tools[] = {
	{ "Shell|beforeShellExecution", map_command, .text = "command", .path = "working_directory|cwd", .traits = RUNS_COMMAND },
	{ "Read|beforeReadFile", map_read, .path = "file_path|path" },
	{ "Write", map_write_or_edit, .path = "file_path|path", .text = "content|contents" },
	{ "Delete", map_delete, .path = "file_path|path" },
	{ "Grep", map_search, .path = "file_path|path", .text = "pattern|query", .glob = "glob", .type = "type", .traits = RIPGREP },
	{ "Glob", map_search, .path = "target_directory|path", .glob = "glob_pattern|pattern", .traits = NAMES_ONLY },
	{ "List", map_search, .path = "file_path|path", .traits = NAMES_ONLY },
	{ "Fetch|WebFetch", map_fetch, .text = "url" },
	{ "WebSearch", map_web_search, .text = "search_term|query" },
	{ 0 },
};

static const char *const bookkeeping[] = {
	"Task", "task", "TodoWrite", "updateTodos", "createPlan", "askQuestion", "ReadLints", "ListMcpResources",
	NULL,
};

static const struct own_folder own_folders[] = {
	{ "", ".cursor", "plans/*.md", .writable = true },
	{ "", ".cursor", "projects/@/terminals/**" },
	{ "", ".cursor", "projects/@/agent-tools/**" },
	{ "", ".cursor", "projects/@/mcps/**" },
	{ "", ".cursor", "skills/**" },
	{ "", ".cursor", "skills-cursor/**" },
	{ 0 },
};
/* clang-format on */

static bool
is_sender(const json_t *payload)
{
	return json_object_get(payload, "cursor_version") != NULL ||
	    json_object_get(payload, "workspace_roots") != NULL;
}

static enum hook_kind
kind(const json_t *payload)
{
	if (tool_names_include(
		NAMES("beforeShellExecution", "beforeReadFile", "beforeMCPExecution"),
		json_get_or_empty(payload, "hook_event_name")))
		return HOOK_BEFORE;
	return kind_by_name(payload);
}

/* Only beforeMCPExecution names the server, so elsewhere ours is known by its tools' names. */
static int
map_other(struct tool_use *use)
{
	const char *server = json_get_text(use->event->payload, "mcp_server_name");
	bool is_marked = text_starts_with(use->name, "MCP:");
	const char *tool = use->name + (is_marked ? strlen("MCP:") : 0);

	if (server == NULL && is_marked)
		server = catalog_find(tool) != NULL ? "signalbox" : "mcp";
	return server != NULL ? use_server_tool(use, server, tool, SERVER_UNTOLD)
			      : map_unknown(use);
}

static void
own_names(const struct hook_event *event, json_t *names)
{
	names_add_from_transcript(names, event, "/projects/");
	if (event->project != NULL)
		names_add_slug(names, event->project + 1);
}

/* Of the folders that the person has opened, the one that the call is about, or else the first. */
static char *
project(const struct hook_event *event)
{
	const json_t *roots = json_object_get(event->payload, "workspace_roots");
	const json_t *input = json_object_get(event->payload, "tool_input");
	const char *place =
	    json_string_value(first_member(input, "file_path|path|working_directory|cwd"));
	const char *chosen = json_string_value(json_array_get(roots, 0));

	for (size_t i = 0; place != NULL && i < json_array_size(roots); i++) {
		const char *root = json_string_value(json_array_get(roots, i));

		if (root != NULL && path_is_within(place, root))
			chosen = root;
	}
	return copy_if_absolute(chosen);
}

static int
exit_code(const json_t *payload)
{
	json_t *given = json_object_get(payload, "tool_output");
	json_t *output = json_is_string(given)
	    ? json_parse_lenient(json_string_value(given), json_string_length(given))
	    : json_incref(given);
	json_int_t code = json_get_integer(output, "exitCode", -1);

	json_decref(output);
	if (code >= 0 && code <= 255)
		return (int)code;
	return exit_code_after(json_get_text(payload, "error_message"), "exit code ");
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
	.kind = kind,
	.fields = { "conversation_id|session_id", "tool_use_id", "cwd", "tool_name|hook_event_name",
	    "tool_input" },
	.has_bare_events = true,
	.tools = tools,
	.bookkeeping = bookkeeping,
	.map_other = map_other,
	.path_habits = PATH_EXPANDS_HOME | PATH_TAKES_URI,
	.own_folders = own_folders,
	.own_names = own_names,
	.project = project,
	.exit_code = exit_code,
	.allow = allow,
	.deny = deny,
};
