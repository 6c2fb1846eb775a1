/* OpenCode, whose payloads and answers are those of the plugin that `setup` writes. */
#include "cli/hook/clients/map.h"
#include "lib/os/path.h"
#include "lib/text.h"

/* Given anything but a folder, it searches the folder that would hold that. */
static int
map_grep(struct tool_use *use)
{
	int status = map_search(use);
	const json_t *first = json_object_get(json_array_get(use->event->calls, 0), "arguments");
	const char *path = json_get_text(first, "path");

	if (status == -1 || path == NULL || path_is_folder(path))
		return status;

	json_t *arguments = json_copy((json_t *)use->arguments);
	struct tool_use wider = *use;
	char *parent = path_parent(path);

	json_object_set_new(arguments, use->tool->path, json_text(parent));
	wider.arguments = arguments;
	status = map_search(&wider);
	json_decref(arguments);
	free(parent);
	return status;
}

/* clang-format off */
static const struct client_tool tools[] = {
	{ "bash", map_command, .text = "command", .path = "workdir", .traits = RUNS_COMMAND },
	{ "read|lsp", map_read, .path = "filePath" },
	{ "write", map_write, .path = "filePath", .text = "content" },
	{ "edit", map_edit, .path = "filePath", .old = "oldString", .text = "newString", .all = "replaceAll" },
	{ "apply_patch", map_patch, .text = "patchText" },
	{ "grep", map_grep, .path = "path", .text = "pattern", .glob = "include", .traits = RIPGREP },
	{ "glob", map_search, .path = "path", .glob = "pattern", .traits = NAMES_ONLY | READS_IGNORED },
	{ "list", map_search, .path = "path", .traits = NAMES_ONLY },
	{ "webfetch", map_fetch, .text = "url" },
	{ "websearch", map_web_search, .text = "query" },
	{ 0 },
};

static const char *const bookkeeping[] = {
	"task", "todowrite", "todoread", "plan_enter", "plan_exit", "question", "skill", "invalid",
	"StructuredOutput", "list_mcp_resources", "list_mcp_resource_templates",
	NULL,
};

static const struct own_folder own_folders[] = {
	{ "XDG_DATA_HOME", ".local/share", "opencode/plans/*.md", .writable = true },
	{ "XDG_DATA_HOME", ".local/share", "opencode/tool-output/**" },
	{ "XDG_CONFIG_HOME", ".config", "opencode/skill/**" },
	{ "XDG_CONFIG_HOME", ".config", "opencode/skills/**" },
	{ "TMPDIR", "/tmp", "opencode/**", .writable = true },
	{ 0 },
};
/* clang-format on */

static enum hook_kind
kind(const json_t *payload)
{
	const char *type = json_get_text(payload, "type");

	if (type != NULL && json_object_get(payload, "tool") == NULL)
		return text_equal(type, "session.created") ? HOOK_START : HOOK_OTHER;
	if (json_object_get(payload, "output") != NULL ||
	    json_object_get(payload, "metadata") != NULL ||
	    json_object_get(payload, "content") != NULL)
		return HOOK_AFTER;
	return HOOK_BEFORE;
}

static int
map_other(struct tool_use *use)
{
	return use_joined_name(use, "", "_");
}

static char *
project(const struct hook_event *event)
{
	const json_t *info = json_object_get(json_object_get(event->payload, "properties"), "info");

	return copy_if_absolute(json_get_text(info, "directory"));
}

static int
exit_code(const json_t *payload)
{
	json_int_t code = json_get_integer(json_object_get(payload, "metadata"), "exit", -1);

	return code >= 0 && code <= 255 ? (int)code : -1;
}

static json_t *
allow(const struct hook_event *event, json_t *rewritten)
{
	if (event->kind != HOOK_BEFORE)
		return NULL;
	return json_build(
	    "{s:s, s:O*}", "decision", "allow", "command", json_object_get(rewritten, "command"));
}

static json_t *
deny(const struct hook_event *event UNUSED, const char *reason)
{
	return json_build("{s:s, s:o}", "decision", "deny", "reason", json_text(reason));
}

const struct hook_client opencode_client = {
	.name = "opencode",
	.kind = kind,
	.fields = { "sessionID", "callID", "directory", "tool", "args" },
	.wraps = true,
	.tools = tools,
	.bookkeeping = bookkeeping,
	.map_other = map_other,
	.own_folders = own_folders,
	.project = project,
	.exit_code = exit_code,
	.allow = allow,
	.deny = deny,
};
