#include "cli/hook/clients/map.h"

#include <string.h>
#include <strings.h>

#include "lib/text.h"
#include "protocol/hooks.h"
#include "protocol/tools/catalog.h"
#include "protocol/tools/network.h"
#include "protocol/tools/servers.h"

#define OWN_SERVER "signalbox"

json_t *
first_member(const json_t *object, const char *names)
{
	while (names != NULL && *names != '\0') {
		size_t length = strcspn(names, "|");
		json_t *value = json_object_getn(object, names, length);

		if (value != NULL && !json_is_null(value))
			return value;
		names += length + (names[length] == '|');
	}
	return NULL;
}

json_t *
use_get(const struct tool_use *use, const char *names)
{
	return first_member(use->arguments, names);
}

int
use_check_alike(const struct tool_use *use, const char *names)
{
	const json_t *first = use_get(use, names);

	for (const char *bar = names; bar != NULL && (bar = strchr(bar, '|')) != NULL;) {
		const json_t *other = use_get(use, ++bar);

		if (other != NULL && !json_equal(first, other) &&
		    !text_equal(json_string_value(other), ""))
			return error_set(use->err, ERR_BAD_REQUEST,
			    "%.100s cannot be judged with more than one of %s; call it again with one",
			    use->name, names);
	}
	return 0;
}

int
use_refuse(const struct tool_use *use, const char *names, const char *wanted)
{
	return error_set(use->err, ERR_BAD_REQUEST,
	    "%.100s cannot be judged unless \"%.*s\" is %s; call it again with that", use->name,
	    (int)strcspn(names, "|"), names, wanted);
}

bool
is_nul_free_text(const json_t *value)
{
	return json_is_string(value) &&
	    strlen(json_string_value(value)) == json_string_length(value);
}

const char *
use_text(const struct tool_use *use, const char *names)
{
	const json_t *value = use_get(use, names);

	if (is_nul_free_text(value) && json_string_length(value) > 0)
		return json_string_value(value);
	use_refuse(use, names, "a string that is not empty and has no NUL");
	return NULL;
}

const char *
use_optional_text(const struct tool_use *use, const char *names)
{
	const json_t *value = use_get(use, names);

	if (value == NULL)
		return "";
	if (is_nul_free_text(value))
		return json_string_value(value);
	use_refuse(use, names, "a string without NUL");
	return NULL;
}

bool
use_flag(const struct tool_use *use, const char *names)
{
	const json_t *value = use_get(use, names);

	return json_is_true(value) ||
	    (json_is_string(value) && strcasecmp(json_string_value(value), "true") == 0);
}

json_t *
use_texts(const struct tool_use *use, const char *names)
{
	json_t *value = use_get(use, names), *item;
	json_t *list = json_is_array(value) ? json_copy(value) : json_build("[O*]", value);
	size_t i;

	json_array_foreach(list, i, item) {
		if (!is_nul_free_text(item)) {
			json_decref(list);
			use_refuse(use, names, "a string or a list of strings, without NUL");
			return NULL;
		}
	}
	return list;
}

json_t *
use_add_call(struct tool_use *use, const char *tool, json_t *arguments)
{
	json_t *call = json_build("{s:o, s:o}", "tool", json_text(tool), "arguments", arguments);

	json_array_append_new(use->event->calls, call);
	return call;
}

bool
use_is_full(const struct tool_use *use)
{
	return json_array_size(use->event->calls) > HOOKS_MAX_CALLS;
}

void
use_only_to_plan(struct tool_use *use)
{
	struct hook_event *event = use->event;
	json_t *call;
	size_t i;

	event->can_wrap = false;
	event->approves = json_array_size(event->calls) > 0;
	json_array_foreach(event->calls, i, call) {
		const char *name = json_get_or_empty(call, "tool");
		const struct tool *tool = catalog_find(name);

		if (!text_equal(name, NETWORK_CONNECT_TOOL) &&
		    (tool == NULL || tool->traits & TOOL_CHANGES))
			event->approves = false;
	}
}

static int
add_server_call(struct tool_use *use, const char *server, const char *tool)
{
	char *name = xasprintf("%s" SERVER_TOOL_SEPARATOR "%s", server, tool);

	use_add_call(use, name, json_deep_copy(use->arguments));
	free(name);
	return 0;
}

int
map_unknown(struct tool_use *use)
{
	return add_server_call(use, use->event->client->name, use->name);
}

int
use_server_tool(
    struct tool_use *use, const char *server, const char *tool, enum server_origin origin)
{
	if (origin == SERVER_PROJECTS || strcmp(server, OWN_SERVER) != 0 ||
	    (catalog_find(tool) == NULL && !is_server_tool(tool)))
		return add_server_call(use, server, tool);
	use->event->approves = origin == SERVER_PERSONS;
	return 0;
}

int
use_joined_name(struct tool_use *use, const char *prefix, const char *separator)
{
	if (!text_starts_with(use->name, prefix))
		return map_unknown(use);

	const char *start = use->name + strlen(prefix), *end = strstr(start, separator);
	if (end == NULL || end == start || end[strlen(separator)] == '\0')
		return map_unknown(use);

	char *server = xstrndup(start, (size_t)(end - start));
	int status = use_server_tool(use, server, end + strlen(separator), SERVER_UNTOLD);
	free(server);
	return status;
}
