#include "agent/chat/state/settings.h"

#include <string.h>

#include "agent/chat/defs/profiles.h"
#include "agent/models/model.h"
#include "lib/text.h"

#define VALUE_MAX_BYTES 300
#define MADE_TITLE_BYTES 60

static const char *const keys[] = { "title", "agent", "model", "effort" };

int
settings_check(struct agent *agent, const json_t *changes, struct error *err)
{
	const char *effort = json_get_text(changes, "effort"),
		   *name = json_get_text(changes, "agent");

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const json_t *value = json_object_get(changes, keys[i]);
		const char *text = json_get_text(changes, keys[i]);

		if (value != NULL && !json_is_null(value) &&
		    (text == NULL || text_is_blank(text) || strlen(text) > VALUE_MAX_BYTES ||
			strpbrk(text, "\r\n") != NULL))
			return error_set(err, ERR_BAD_REQUEST,
			    "\"%s\" must be one line of text, of at most %d bytes", keys[i],
			    VALUE_MAX_BYTES);
	}
	if (effort != NULL && effort_from_name(effort) == EFFORT_UNSET)
		return error_set(
		    err, ERR_BAD_REQUEST, "\"effort\" must be auto, off, on, low, medium or high");
	if (name == NULL)
		return 0;

	json_t *profile = profiles_find(agent, name, PROFILE_FOR_CHAT, err);
	int status = profile != NULL ? 0 : -1;
	json_decref(profile);
	return status;
}

json_t *
settings_describe(const struct chat *chat)
{
	const json_t *state = chat->record.state;
	const char *name = json_get_text(state, "agent");

	return json_build("{s:s, s:s, s:s?, s:s?}", "title", chat->record.title, "agent",
	    name != NULL ? name : profiles_default(chat->agent), "model",
	    json_get_text(state, "model"), "effort", json_get_text(state, "effort"));
}

void
settings_apply(struct chat *chat, const json_t *changes)
{
	json_t *before = settings_describe(chat), *after;

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		json_t *value = json_object_get(changes, keys[i]);

		if (value != NULL && !text_equal(keys[i], "title")) {
			json_object_set(chat->record.state, keys[i], value);
		} else if (json_is_string(value)) {
			free(chat->record.title);
			chat->record.title = text_trimmed(json_string_value(value));
		}
	}
	after = settings_describe(chat);
	if (!json_equal(before, after)) {
		chat_save(chat);
		chat_emit(chat, "settings", json_incref(after));
	}
	json_decref(before);
	json_decref(after);
}

void
settings_set(struct chat *chat, const char *key, const char *value)
{
	json_t *changes = json_build("{s:o}", key, json_text(value));

	settings_apply(chat, changes);
	json_decref(changes);
}

void
settings_list_as(struct chat *chat, const char *text)
{
	if (chat->record.listed)
		return;
	chat->record.listed = true;
	if (*chat->record.title == '\0') {
		free(chat->record.title);
		chat->record.title =
		    text_headline(text_is_blank(text) ? "Attachments" : text, MADE_TITLE_BYTES);
	}
	chat_save(chat);
	chat_emit(chat, "settings", settings_describe(chat));
}
