/* Codex. */
#include <string.h>
#include <unistd.h>

#include "cli/hook/clients/map.h"
#include "cli/hook/clients/transcript.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define WORD "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* A shell line that Codex applies by itself: [cd FOLDER &&] apply_patch <<END, and nothing more. */
struct patch_line {
	char *folder; /* or NULL */
	char *patch;
	bool may_expand; /* if a shell did get it */
};

static bool
take(const char **at, const char *word)
{
	if (!text_starts_with(*at, word))
		return false;
	*at += strlen(word);
	*at += strspn(*at, " \t");
	return true;
}

/* A new string: a word of these characters, which may stand in quotes. */
static char *
take_word(const char **at, const char *characters)
{
	size_t quoted = **at == '\'' || **at == '"', length = strspn(*at + quoted, characters);
	const char *start = *at + quoted;

	if (length == 0 || (quoted && start[length] != **at))
		return NULL;
	*at = start + length + quoted;
	*at += strspn(*at, " \t");
	return xstrndup(start, length);
}

static char *
read_here_document(const char *at, bool *may_expand)
{
	bool is_quoted = *at == '\'' || *at == '"';
	char *word = take_word(&at, WORD), *patch = NULL;

	if (word != NULL && *at == '\n') {
		char *last = xasprintf("\n%s", word);
		const char *end = at;

		while ((end = strstr(end, last)) != NULL && strchr("\n", end[strlen(last)]) == NULL)
			end++;
		if (end != NULL && end > at && text_is_blank(end + strlen(last)))
			patch = xstrndup(at + 1, (size_t)(end - at - 1));
		free(last);
	}
	*may_expand = patch != NULL && !is_quoted && strpbrk(patch, "$`\\") != NULL;
	free(word);
	return patch;
}

static bool
read_patch_line(const char *command, struct patch_line *line)
{
	const char *at = text_skip_blanks(command);

	*line = (struct patch_line){ 0 };
	if ((!take(&at, "cd ") ||
		((line->folder = take_word(&at, WORD "./+@-")) != NULL && take(&at, "&&"))) &&
	    (take(&at, "apply_patch") || take(&at, "applypatch")) && take(&at, "<<"))
		line->patch = read_here_document(at, &line->may_expand);
	if (line->patch == NULL)
		free(line->folder);
	return line->patch != NULL;
}

/* There is no program apply_patch, so a line with it would fail if it were wrapped. */
static int
map_shell(struct tool_use *use)
{
	struct patch_line line;

	if (!read_patch_line(json_get_or_empty(use->arguments, use->tool->text), &line))
		return map_command(use);

	struct tool_use there = *use;
	char *folder = path_absolute(line.folder != NULL ? line.folder : ".", use->cwd, use->cwd);

	there.cwd = folder;
	int status = line.may_expand
	    ? error_set(use->err, ERR_BAD_REQUEST,
		  "a shell would expand parts of this patch; write <<'EOF' with the quotes, or use "
		  "the tool apply_patch")
	    : use_patch(&there, line.patch);
	free(folder);
	free(line.folder);
	free(line.patch);
	return status;
}

static json_t *
find_in_transcript(const struct hook_event *event, const char *type, const char *const *mentions)
{
	return transcript_find_last(
	    json_get_text(event->payload, "transcript_path"), type, mentions, "payload");
}

/* The line of the model's call with that id, as a new string, or NULL. */
static char *
find_command(const struct hook_event *event, const char *call_id)
{
	json_t *call = call_id != NULL
	    ? find_in_transcript(event, "response_item", NAMES("\"exec_command\"", call_id))
	    : NULL;
	const char *text = json_get_or_empty(call, "arguments");
	json_t *arguments = json_parse_lenient(text, strlen(text));
	char *command = text_equal(json_get_text(call, "call_id"), call_id) &&
		text_equal(json_get_text(call, "name"), "exec_command")
	    ? xstrdup_or_null(json_get_text(arguments, "cmd"))
	    : NULL;

	json_decref(arguments);
	json_decref(call);
	return command;
}

/* Once such a line is allowed, its patch comes to the hook again. */
static bool
was_judged_as_line(const struct tool_use *use)
{
	char *command =
	    find_command(use->event, json_get_text(use->event->payload, "parent_tool_use_id"));
	struct patch_line line;
	bool was_judged = false;

	if (command != NULL && read_patch_line(command, &line)) {
		was_judged = text_equal(line.patch, json_get_text(use->arguments, "command"));
		free(line.folder);
		free(line.patch);
	}
	free(command);
	return was_judged;
}

static int
map_apply_patch(struct tool_use *use)
{
	return was_judged_as_line(use) ? 0 : map_patch(use);
}

/* clang-format off */
static const struct client_tool tools[] = {
	{ "Bash", map_shell, .text = "command", .traits = RUNS_COMMAND },
	{ "apply_patch", map_apply_patch, .text = "command" },
	{ "view_image", map_read, .path = "path" },
	{ 0 },
};

static const char *const bookkeeping[] = {
	"spawn_agent", "send_input", "send_message", "followup_task", "wait_agent", "close_agent",
	"resume_agent", "interrupt_agent", "list_agents", "list_agent_models",
	"update_plan", "create_goal", "get_goal", "update_goal",
	"request_user_input", "request_user_input_async", "send_message_to_user_async", "request_permissions",
	"tool_search", "list_mcp_resources", "list_mcp_resource_templates",
	"wait", "sleep", "current_time", "environment_info", "get_context_remaining", "new_context_window",
	NULL,
};

static const struct own_folder own_folders[] = {
	{ "CODEX_HOME", ".codex", "memories/**", .writable = true },
	{ "CODEX_HOME", ".codex", "skills/**" },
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
	/* A tool in a namespace comes with the two names run together. */
	for (const char *const *space = NAMES("multi_agent_v1", "collaboration"); *space != NULL;
	     space++)
		if (text_starts_with(use->name, *space) &&
		    client_is_bookkeeping(&codex_client, use->name + strlen(*space)))
			return 0;
	return use_joined_name(use, "mcp__", "__");
}

/*
 * Codex asks before it types into a command that runs outside its sandbox, as each wrapped one
 * does. The answer depends on that command, so the event gets its key.
 */
static void
pair_with_command(struct hook_event *event)
{
	char *command = find_command(event, json_get_text(event->arguments, "parent_call_id"));

	event->needs_containment = true;
	if (command != NULL) {
		free(event->key);
		event->key = key_for_command(command);
	}
	free(command);
}

/* A wrapped command leaves Codex's sandbox, and so does what we approve in its place. */
static void
respect_mode(struct tool_use *use)
{
	if (use->event->kind == HOOK_PERMISSION && text_equal(use->name, "write_stdin"))
		pair_with_command(use->event);

	json_t *turn =
	    use->tool != NULL ? find_in_transcript(use->event, "turn_context", NULL) : NULL;

	if (text_equal(json_get_text(json_object_get(turn, "sandbox_policy"), "type"), "read-only"))
		use->event->can_wrap = use->event->approves = false;
	json_decref(turn);
}

/* A payload's `cwd` has the model's `workdir` in it. Hooks start in the turn's folder. */
static char *
project(const struct hook_event *event)
{
	const json_t *path = json_object_get(event->payload, "transcript_path");

	if (event->kind == HOOK_START)
		return NULL;

	json_t *turn = find_in_transcript(event, "turn_context", NULL);
	if (turn == NULL)
		turn = find_in_transcript(event, "session_meta", NULL);
	char *folder = copy_if_absolute(json_get_text(turn, "cwd"));

	json_decref(turn);
	/* Only a payload that is played back names a transcript that is not there. */
	if (folder == NULL &&
	    (json_is_null(path) ||
		(json_is_string(path) && access(json_string_value(path), F_OK) == 0)))
		folder = getcwd(NULL, 0);
	return folder;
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
	.bookkeeping = bookkeeping,
	.map_other = map_other,
	.respect_mode = respect_mode,
	.own_folders = own_folders,
	.project = project,
	.allow = allow,
	.deny = deny,
};
