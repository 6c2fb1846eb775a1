#include "cli/hook/clients/event.h"

#include <string.h>
#include <strings.h>

#include "cli/exec/line.h"
#include "cli/hook/clients/map.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/hooks.h"

#define DIGEST_LENGTH 32

static const struct hook_client *const clients[] = { &claude_client, &codex_client, &copilot_client,
	&cursor_client, &gemini_client, &opencode_client, &vscode_client };

/* Those that load another's settings, in the order in which they are tried as the sender. */
static const struct hook_client *const borrowers[] = { &cursor_client, &copilot_client,
	&copilot_compatible_client, &vscode_client };

const struct hook_client *
hook_client_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(clients); i++)
		if (strcasecmp(clients[i]->name, name) == 0)
			return clients[i];
	return NULL;
}

const char *
hook_client_name(const struct hook_client *client)
{
	return client->name;
}

/* Only these have settings that others load. */
static const struct hook_client *
find_sender(const struct hook_client *named, const json_t *payload)
{
	if (named != &claude_client && named != &copilot_client && named != &vscode_client)
		return named;
	for (size_t i = 0; i < COUNT_OF(borrowers); i++) {
		/* Only a timestamp sets this form apart from Claude Code's, which is too little. */
		if (borrowers[i] == &copilot_compatible_client && named == &claude_client &&
		    getenv("COPILOT_PROJECT_DIR") == NULL)
			continue;
		if (borrowers[i]->is_sender(payload))
			return borrowers[i];
	}
	return named;
}

const char *
event_name(const json_t *payload)
{
	const char *name = json_get_text(payload, "hook_event_name");

	return name != NULL ? name : json_get_text(payload, "hookEventName");
}

enum hook_kind
kind_by_name(const json_t *payload)
{
	const char *name = event_name(payload);

	if (name == NULL || tool_names_include(NAMES("PreToolUse", "BeforeTool"), name))
		return HOOK_BEFORE;
	if (tool_names_include(NAMES("PostToolUse", "PostToolUseFailure", "AfterTool"), name))
		return HOOK_AFTER;
	return strcasecmp(name, "SessionStart") == 0 ? HOOK_START : HOOK_OTHER;
}

int
exit_code_after(const char *text, const char *label)
{
	const char *last = NULL;

	for (const char *at = text; at != NULL && (at = strstr(at, label)) != NULL; at++)
		last = at + strlen(label);
	if (last == NULL || *last < '0' || *last > '9')
		return -1;
	long code = strtol(last, NULL, 10);
	return code <= 255 ? (int)code : -1;
}

char *
copy_if_absolute(const char *path)
{
	return text_starts_with(path, "/") ? xstrdup(path) : NULL;
}

static char *
fitted_name(const char *text)
{
	static const char letters[] =
	    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._@-";
	size_t length = strspn(text, letters);

	if (length > 0 && length <= HOOKS_NAME_MAX_BYTES && text[length] == '\0')
		return xstrdup(text);
	return xstrndup(secret_digest(text).text, DIGEST_LENGTH);
}

static char *
digest_take(char *text)
{
	char *digest = xstrndup(secret_digest(text).text, DIGEST_LENGTH);

	free(text);
	return digest;
}

char *
key_for_command(const char *command)
{
	char *bare = xstrdup(command);

	for (char *inner; (inner = exec_line_unwrap(bare)) != NULL; bare = inner)
		free(bare);
	char *key = digest_take(xasprintf("\n%s", bare));
	free(bare);
	return key;
}

/* Without a call's id, a use is known by what it does. */
static char *
make_key(const struct tool_use *use)
{
	struct hook_event *event = use->event;
	const char *field = event->client->fields.call_id;
	const char *id = field != NULL ? json_get_text(event->payload, field) : NULL;

	event->has_id = id != NULL;
	if (event->has_id)
		return fitted_name(id);
	if (event->command_field != NULL)
		return key_for_command(json_get_or_empty(use->arguments, event->command_field));

	char *arguments = json_format_sorted(use->arguments);
	char *key = digest_take(
	    xasprintf("%s\n%s", use->tool != NULL ? use->tool->name : use->name, arguments));
	free(arguments);
	return key;
}

static const char *
payload_text(const json_t *payload, const char *names)
{
	const json_t *value = first_member(payload, names);

	return is_nul_free_text(value) ? json_string_value(value) : NULL;
}

/* Some send the arguments as JSON in a string, and a tool that takes free text as that text. */
static json_t *
read_arguments(const struct hook_event *event)
{
	json_t *given = first_member(event->payload, event->client->fields.arguments);
	const char *text = json_string_value(given);
	struct error ignored;

	if (given == NULL)
		return event->client->has_bare_events &&
			json_get_text(event->payload, "tool_name") == NULL
		    ? json_copy((json_t *)event->payload)
		    : json_object();
	if (text == NULL)
		return json_is_object(given) ? json_incref(given) : NULL;
	if (*text_skip_blanks(text) == '{')
		return json_parse(text, json_string_length(given), &ignored);

	json_t *inner = *text == '"' ? json_parse(text, json_string_length(given), &ignored) : NULL;
	return json_build("{s:o}", "input", inner != NULL ? inner : json_incref(given));
}

static bool
is_among(const char *names, const char *name)
{
	for (size_t length; *names != '\0'; names += length + (names[length] == '|')) {
		length = strcspn(names, "|");
		if (strlen(name) == length && strncmp(names, name, length) == 0)
			return true;
	}
	return false;
}

static const struct client_tool *
find_tool(const struct hook_client *client, const char *name)
{
	for (const struct client_tool *tool = client->tools; tool->name != NULL; tool++)
		if (is_among(tool->name, name))
			return tool;
	return NULL;
}

bool
client_is_bookkeeping(const struct hook_client *client, const char *name)
{
	for (const char *const *known = client->bookkeeping; *known != NULL; known++)
		if (strcmp(*known, name) == 0)
			return true;
	return false;
}

bool
client_knows_tool(const struct hook_client *client, const char *name)
{
	return find_tool(client, name) != NULL || client_is_bookkeeping(client, name);
}

static int
refuse_payload(const struct hook_event *event, const char *lack, struct error *err)
{
	return error_set(err, ERR_BAD_REQUEST,
	    "the payload from %s has no %s; check that the hook names the right client, with "
	    "`signalbox doctor`",
	    event->client->name, lack);
}

static int
map_tool(struct tool_use *use)
{
	const struct hook_client *client = use->event->client;

	if (use->cwd == NULL)
		return refuse_payload(use->event, "absolute working folder", use->err);
	if (use->tool != NULL)
		return use_check_alike(use, use->tool->path) == -1 ||
			use_check_alike(use, use->tool->text) == -1 ||
			use_check_alike(use, use->tool->glob) == -1
		    ? -1
		    : use->tool->map(use);
	if (client_is_bookkeeping(client, use->name))
		return 0;
	return client->map_other != NULL ? client->map_other(use) : map_unknown(use);
}

static int
read_tool_use(struct tool_use *use)
{
	struct hook_event *event = use->event;
	const struct hook_client *client = event->client;

	use->name = payload_text(event->payload, client->fields.tool);
	if (use->name == NULL || *use->name == '\0')
		return refuse_payload(event, "tool's name", use->err);
	use->arguments = event->arguments = read_arguments(event);
	if (use->arguments == NULL)
		return refuse_payload(event, "object of arguments", use->err);
	use->tool = find_tool(client, use->name);
	if (use->tool != NULL && use->tool->traits & RUNS_COMMAND)
		event->command_field = use->tool->text;
	event->key = make_key(use);

	if (event->kind == HOOK_AFTER && event->command_field != NULL && client->exit_code != NULL)
		event->exit_code = client->exit_code(event->payload);
	if (event->kind == HOOK_BEFORE && map_tool(use) == -1)
		return -1;
	if (use_is_full(use))
		return error_set(use->err, ERR_TOO_LARGE,
		    "%.100s names more than %d files or hosts; split it up", use->name,
		    HOOKS_MAX_CALLS);
	event->approves |= json_array_size(event->calls) > 0 || event->kind == HOOK_PERMISSION;
	if (event->approves && client->respect_mode != NULL)
		client->respect_mode(use);
	return 0;
}

int
hook_event_read(const struct hook_client *named, const json_t *payload, struct hook_event *event,
    struct error *err)
{
	const struct hook_client *client = find_sender(named, payload);

	*event = (struct hook_event){ .client = client,
		.payload = payload,
		.kind = HOOK_BEFORE,
		.calls = json_array(),
		.exit_code = -1 };
	if (!json_is_object(payload))
		return refuse_payload(event, "JSON object", err);
	event->kind = client->kind(payload);

	const char *session = payload_text(payload, client->fields.session);
	const char *cwd = payload_text(payload, client->fields.cwd);
	if (!text_starts_with(cwd, "/"))
		cwd = NULL;
	event->session = fitted_name(session != NULL && *session != '\0' ? session : client->name);
	if (event->kind == HOOK_OTHER)
		return 0;
	event->project = client->project != NULL ? client->project(event) : NULL;
	if (event->project == NULL)
		event->project = xstrdup_or_null(cwd);
	if (event->kind == HOOK_START)
		return 0;

	struct tool_use use = {
		.event = event, .cwd = cwd != NULL ? cwd : event->project, .err = err
	};
	return read_tool_use(&use);
}

void
hook_event_clear(struct hook_event *event)
{
	free(event->session);
	free(event->key);
	free(event->project);
	json_decref(event->calls);
	json_decref(event->arguments);
	*event = (struct hook_event){ .exit_code = -1 };
}

json_t *
hook_answer_allow(const struct hook_event *event, const char *line)
{
	json_t *rewritten = NULL;

	if (line != NULL && event->command_field != NULL) {
		rewritten = json_copy(event->arguments);
		json_object_set_new(rewritten, event->command_field, json_text(line));
	}
	json_t *answer = event->client->allow(event, rewritten);
	json_decref(rewritten);
	return answer;
}

json_t *
hook_answer_deny(const struct hook_event *event, const char *reason)
{
	return event->client->deny(event, reason);
}

json_t *
hook_answer_notice(const struct hook_event *event, const char *text)
{
	if (!event->client->shows_notices)
		return NULL;
	return json_build("{s:o}", "systemMessage", json_text(text));
}
