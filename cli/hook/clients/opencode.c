/* OpenCode, whose payloads and answers are those of the plugin that `setup` writes. */
#include "cli/hook/clients/map.h"
#include "lib/text.h"

/* clang-format off */
static const struct client_tool tools[] = {
	{ "bash", map_command, .text = "command", .path = "workdir", .traits = RUNS_COMMAND },
	{ "read", map_read, .path = "filePath" },
	{ "write", map_write, .path = "filePath", .text = "content" },
	{ "edit", map_edit, .path = "filePath", .old = "oldString", .text = "newString", .all = "replaceAll" },
	{ "apply_patch", map_patch, .text = "patchText" },
	{ "webfetch", map_fetch, .text = "url" },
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
	return use_joined_name(use, "", "_", false);
}

static char *
project(const struct hook_event *event, const char *state_dir UNUSED)
{
	const json_t *info = json_object_get(json_object_get(event->payload, "properties"), "info");
	const char *folder = json_get_text(info, "directory");

	return text_starts_with(folder, "/") ? xstrdup(folder) : NULL;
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
	.bookkeeping = NAMES("task", "todowrite"),
	.map_other = map_other,
	.project = project,
	.exit_code = exit_code,
	.allow = allow,
	.deny = deny,
};
