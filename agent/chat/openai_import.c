#include "agent/chat/openai_import.h"

#include "agent/chat/chats.h"
#include "agent/chat/state/settings.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/caller_id.h"

#define MAX_CANDIDATES 20

static bool
is_users(const json_t *entry)
{
	return text_equal(json_get_text(entry, "role"), "user");
}

/* Of the user's words alone, since clients trim and join what the assistant said. */
static struct digest
thread_digest(const json_t *history, const char *latest)
{
	json_t *words = json_array(), *entry;
	size_t i;

	json_array_foreach(history, i, entry)
		if (is_users(entry))
			json_array_append(words, json_object_get(entry, "text"));
	if (latest != NULL)
		json_array_append_new(words, json_string(latest));

	char *text = json_format(words);
	struct digest digest = secret_digest(text);
	free(text);
	json_decref(words);
	return digest;
}

static bool
ends_as(struct db *db, const char *id, const json_t *history)
{
	json_t *done = chat_store_last(db, id, "done");
	char *said = text_trimmed(
	    json_get_or_empty(json_array_get(history, json_array_size(history) - 1), "text"));
	bool same = *json_get_or_empty(done, "reply") != '\0' &&
	    text_ends_with(said, json_get_or_empty(done, "reply"));

	free(said);
	json_decref(done);
	return same;
}

static struct chat *
find_continued(struct agent *agent, const json_t *history, const char *owner)
{
	struct error ignored;
	json_t *rows =
	    chat_store_list(agent->chats->db, owner, thread_digest(history, NULL).text, &ignored);
	struct chat *chat = NULL;

	for (size_t i = 0; chat == NULL && i < json_array_size(rows) && i < MAX_CANDIDATES; i++) {
		const char *id = json_get_or_empty(json_array_get(rows, i), "id");

		if (ends_as(agent->chats->db, id, history))
			chat = chats_open(agent, id, &ignored);
	}
	json_decref(rows);
	return chat != NULL && !chat_is_busy(chat) ? chat : NULL;
}

static void
seed(struct chat *chat, const json_t *history)
{
	struct buf said = { 0 };

	for (size_t i = 0; i < json_array_size(history); i++) {
		const json_t *entry = json_array_get(history, i),
			     *next = json_array_get(history, i + 1);

		if (is_users(entry)) {
			settings_list_as(chat, json_get_or_empty(entry, "text"));
			chat_emit(chat, "user",
			    json_build("{s:s, s:o, s:[]}", "text", json_get_or_empty(entry, "text"),
				"caller", caller_id_to_name(chat->record.owner), "attachments"));
		} else if (chat->record.listed) {
			/* Templates want the user first, and one answer at a time. */
			buf_printf(&said, "%s%s", said.length > 0 ? "\n\n" : "",
			    json_get_or_empty(entry, "text"));
			if (next == NULL || is_users(next))
				chat_emit(chat, "assistant",
				    json_build("{s:o, s:s, s:i, s:[]}", "text",
					json_take_buf(&said), "thinking", "", "thinking_ms", 0,
					"calls"));
		}
	}
}

struct chat *
openai_import_chat(
    struct agent *agent, const json_t *history, const struct message *message, struct error *err)
{
	struct chat *chat = NULL;

	if (chats_db(agent, err) == NULL)
		return NULL;
	if (json_array_size(history) > 0)
		chat = find_continued(agent, history, message->caller);
	if (chat == NULL) {
		if ((chat = chats_create(agent, NULL, message->caller, err)) == NULL)
			return NULL;
		seed(chat, history);
	}
	free(chat->record.thread);
	chat->record.thread = xstrdup(thread_digest(history, message->text).text);
	return chat;
}
