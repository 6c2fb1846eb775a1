/* GitHub Copilot CLI. */
#include "cli/hook/clients/map.h"

/* clang-format off */
static const struct client_tool tools[] = {
	{ "bash", map_command, .text = "command", .traits = RUNS_COMMAND },
	{ "view", map_read, .path = "path" },
	{ "create", map_write, .path = "path", .text = "file_text" },
	{ "edit", map_edit, .path = "path", .old = "old_str", .text = "new_str" },
	{ "apply_patch", map_patch, .text = "input|patch" },
	{ "web_fetch", map_fetch, .text = "url" },
	{ 0 },
};
/* clang-format on */

static bool
is_sender(const json_t *payload)
{
	return json_object_get(payload, "sessionId") != NULL &&
	    json_object_get(payload, "hook_event_name") == NULL;
}

/* Its payloads do not name their event. One that fits no other is judged, and so refused. */
static enum hook_kind
kind(const json_t *payload)
{
	if (json_object_get(payload, "toolResult") != NULL)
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
	return use_joined_name(use, "", "-", false);
}

static int
exit_code(const json_t *payload)
{
	return exit_code_after(
	    json_get_text(json_object_get(payload, "toolResult"), "textResultForLlm"),
	    "with exit code ", -1);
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

const struct hook_client copilot_client = {
	.name = "copilot",
	.is_sender = is_sender,
	.kind = kind,
	.fields = { "parentAgentId|sessionId", NULL, "cwd", "toolName", "toolArgs" },
	.wraps = true,
	.tools = tools,
	.bookkeeping = NAMES("task", "report_intent"),
	.map_other = map_other,
	.exit_code = exit_code,
	.allow = allow,
	.deny = deny,
};
