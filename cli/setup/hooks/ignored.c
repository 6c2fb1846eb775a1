#include "cli/setup/hooks/ignored.h"

#include "cli/setup/hooks/settings.h"
#include "lib/format/jsonc.h"
#include "lib/text.h"
#include "policy/shell/names.h"

static char *
find_codex_mistake(const struct hooks_client *client, json_t *root, const char **fix)
{
	const char *key;
	json_t *value;

	*fix = "keep only `hooks` and `description` at its top";
	json_object_foreach(root, key, value)
		if (!text_equal(key, "hooks") && !text_equal(key, "description"))
			return xasprintf("it has the key %.100s", key);
	*fix = "give each hook a `type` that Codex knows, such as `command`";
	json_object_foreach(json_object_get(root, "hooks"), key, value) {
		struct hooks_place place = { 0 };

		while (hooks_settings_next(client, root, key, &place))
			if (!name_in("command mcp_tool prompt agent",
				json_get_or_empty(place.hook, "type")))
				return xasprintf("hooks.%.100s is malformed", key);
	}
	return NULL;
}

static bool
is_cursor_hook_list(const json_t *list)
{
	const json_t *hook;
	size_t index;

	json_array_foreach(list, index, hook) {
		const json_t *timeout = json_object_get(hook, "timeout");
		bool is_prompt = text_equal(json_get_text(hook, "type"), "prompt");

		if (json_get_text(hook, is_prompt ? "prompt" : "command") == NULL ||
		    (timeout != NULL && !json_is_number(timeout)))
			return false;
	}
	return json_is_array(list);
}

static char *
find_cursor_mistake(json_t *root, const char **fix)
{
	const char *event;
	json_t *list;

	*fix = "make it a list of objects, each with a `command`, and a number as any `timeout`";
	json_object_foreach(json_object_get(root, "hooks"), event, list)
		if (!is_cursor_hook_list(list))
			return xasprintf("hooks.%.100s is malformed", event);
	return NULL;
}

char *
hooks_why_ignored(const struct hooks_client *client, const struct draft *file, const char **fix)
{
	const char *text = buf_text(&file->old);
	int line;
	const char *extra = jsonc_find_extra(text, client->refused_extras, &line);
	struct stat link;

	if (client->drops_links && lstat(file->path, &link) == 0 && S_ISLNK(link.st_mode)) {
		*fix = "replace the link with a copy of the file";
		return xstrdup("it is a symbolic link");
	}
	if (extra != NULL) {
		*fix = "save the file as plain JSON";
		return xasprintf("line %d has %s", line, extra);
	}
	struct error ignored;
	json_t *root = jsonc_parse(file->path, text, file->old.length, &ignored);
	char *mistake = NULL;

	if (text_equal(client->name, "codex"))
		mistake = find_codex_mistake(client, root, fix);
	else if (text_equal(client->name, "cursor"))
		mistake = find_cursor_mistake(root, fix);
	json_decref(root);
	return mistake;
}
