#include "cli/setup/hooks/settings.h"

#include <stdio.h>
#include <string.h>

#include "cli/setup/edit/json.h"
#include "cli/setup/hooks/line.h"
#include "cli/setup/hooks/trust.h"
#include "lib/format/jsonc_edit.h"
#include "lib/text.h"

/* Most clients let a call run when its hook times out, so only our own deadline may come first. */
#define BLOCKING_TIMEOUT_S (24 * 3600)
#define OTHER_TIMEOUT_S 60
/* A held question would look like a hook that hangs. */
#define BLOCKING_LABEL "signalbox; if this takes long, see `signalbox approvals`"
/* A note, where being the file's last member does not tell whether setup added its version. */
#define ADDED_VERSION "added_version"

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct edit {
	const struct hooks_client *client;
	struct draft *file, *trust;
	const json_t *words;
	struct error *err;
};

/* The way to a hook: the first three keys lead to its group. */
struct path {
	char group[24], index[24];
	const char *keys[6];
};

bool
hooks_settings_next(const struct hooks_client *client, const json_t *root, const char *event,
    struct hooks_place *place)
{
	const json_t *list = json_object_get(json_object_get(root, "hooks"), event);
	bool is_grouped = client->shape == HOOKS_GROUPED;

	place->index += place->hook != NULL;
	for (; place->group < json_array_size(list); place->group++, place->index = 0) {
		const json_t *group = json_array_get(list, place->group);
		const json_t *hooks = json_object_get(group, "hooks");

		place->group_size = is_grouped ? json_array_size(hooks) : 1;
		if (place->index < place->group_size) {
			place->hook = is_grouped ? json_array_get(hooks, place->index) : group;
			place->matcher = json_get_text(group, "matcher");
			return true;
		}
	}
	return false;
}

json_t *
hooks_settings_words(const struct hooks_client *client, const json_t *hook)
{
	return hooks_line_read(json_get_text(hook, client->line_key), client->name);
}

static bool
is_ours(const struct hooks_client *client, const json_t *hook)
{
	json_t *words = hooks_settings_words(client, hook);
	bool found = words != NULL;

	json_decref(words);
	return found;
}

static void
path_to(struct path *path, const char *event, const struct hooks_place *place, bool into_group)
{
	*path = (struct path){ .keys = { "hooks", event, path->group, into_group ? "hooks" : NULL,
				   path->index } };
	snprintf(path->group, sizeof(path->group), "%zu", place->group);
	snprintf(path->index, sizeof(path->index), "%zu", place->index);
}

static json_t *
new_hook(const struct edit *edit, const struct hooks_event *event)
{
	const struct hooks_client *client = edit->client;
	bool blocks = event == client->events;
	json_t *hook = json_build("{s:s*, s:s*, s:o, s:i, s:o*}", "type",
	    client->is_untyped ? NULL : "command", "matcher",
	    client->shape == HOOKS_FLAT ? event->matcher : NULL, client->line_key,
	    hooks_line_write(edit->words, blocks), client->timeout_key,
	    (blocks ? BLOCKING_TIMEOUT_S : OTHER_TIMEOUT_S) * client->timeout_unit, "async",
	    event->is_async ? json_true() : NULL);

	if (blocks && client->fail_closed != NULL)
		json_object_update_new(
		    hook, json_parse(client->fail_closed, strlen(client->fail_closed), edit->err));
	if (client->label_key != NULL)
		json_object_set_new(
		    hook, client->label_key, json_string(blocks ? BLOCKING_LABEL : "signalbox"));
	return hook;
}

/* The table's row for an event in the file, or NULL if no hook of ours belongs there. */
static const struct hooks_event *
wanted_for(const struct edit *edit, const char *name)
{
	for (const struct hooks_event *event = edit->client->events; event->name != NULL; event++)
		if (edit->words != NULL && text_equal(event->name, name))
			return event;
	return NULL;
}

static bool
has_matcher_of(const struct hooks_place *place, const struct hooks_event *event)
{
	return event->matcher == NULL ? place->matcher == NULL
				      : text_equal(place->matcher, event->matcher);
}

/* Takes out one hook of ours that should not be there. Returns 1 if there was one. */
static int
remove_one(const struct edit *edit, const json_t *root)
{
	const char *name;
	json_t *list;

	json_object_foreach(json_object_get(root, "hooks"), name, list) {
		const struct hooks_event *wanted = wanted_for(edit, name);
		struct hooks_place place = { 0 };
		struct path path;

		while (hooks_settings_next(edit->client, root, name, &place)) {
			if (!is_ours(edit->client, place.hook))
				continue;
			if (wanted != NULL && has_matcher_of(&place, wanted)) {
				wanted = NULL;
				continue;
			}
			if (edit->trust != NULL &&
			    hooks_trust_remove(edit->trust, root, name, &place, edit->err) == -1)
				return -1;
			path_to(&path, name, &place, place.group_size > 1);
			draft_json_remove(edit->file, path.keys, 0);
			return 1;
		}
	}
	return 0;
}

static int
put_hook(const struct edit *edit, const json_t *root, const struct hooks_event *event)
{
	bool is_grouped = edit->client->shape == HOOKS_GROUPED, found = false;
	json_t *hook = new_hook(edit, event);
	struct hooks_place place = { 0 };
	struct path path;
	int status = 0;

	while (!found && hooks_settings_next(edit->client, root, event->name, &place))
		found = is_ours(edit->client, place.hook);
	if (!found) {
		json_t *entry = is_grouped
		    ? json_build("{s:s*, s:[O]}", "matcher", event->matcher, "hooks", hook)
		    : json_incref(hook);

		status = draft_json_set(
		    edit->file, KEYS("hooks", event->name, JSONC_END), 0, entry, edit->err);
		json_decref(entry);
	} else if (!json_equal(place.hook, hook)) {
		path_to(&path, event->name, &place, is_grouped);
		status = draft_json_set(edit->file, path.keys, 0, hook, edit->err);
	}
	place.hook = hook;
	place.matcher = event->matcher;
	if (status == 0 && edit->trust != NULL)
		status = hooks_trust_set(edit->trust, event->name, &place, !found, edit->err);
	json_decref(hook);
	return status;
}

static int
add_version(const struct edit *edit, const json_t *root)
{
	bool has_it = json_object_get(root, "version") != NULL;
	json_t *one = json_integer(1);

	if (has_it ? json_object_size(root) == 1 : json_object_size(root) > 0)
		json_object_set_new(edit->file->notes, ADDED_VERSION, json_boolean(!has_it));
	int status = has_it ? 0 : draft_json_set(edit->file, KEYS("version"), 0, one, edit->err);
	json_decref(one);
	return status;
}

static void
remove_version(const struct edit *edit, const json_t *root)
{
	if (json_get_bool(edit->file->notes, ADDED_VERSION, json_object_size(root) == 1))
		draft_json_remove(edit->file, KEYS("version"), 0);
	json_object_del(edit->file->notes, ADDED_VERSION);
}

int
hooks_settings_edit(const struct hooks_client *client, struct draft *file, struct draft *trust,
    const json_t *words, struct error *err)
{
	struct edit edit = { client, file, trust, words, err };
	json_t *root = NULL;
	int status = 1, removed = -1;

	for (; status == 1; removed++) {
		json_decref(root);
		root = draft_json_parse(file, err);
		status = root != NULL ? remove_one(&edit, root) : -1;
	}
	if (status == 0 && client->has_version && words != NULL)
		status = add_version(&edit, root);
	else if (status == 0 && client->has_version && removed > 0)
		remove_version(&edit, root);
	/* No event's edit moves the hooks of another. */
	for (size_t i = 0; status == 0 && words != NULL && client->events[i].name != NULL; i++)
		status = put_hook(&edit, root, &client->events[i]);
	json_decref(root);
	return status;
}
