#include "agent/chat/receipts.h"

#include "agent/chat/chats.h"

#define MAX_RECEIPTS 64

static char *
chat_id_of(const struct message *message)
{
	return xasprintf("chat_%.24s", message->request_key.text);
}

struct chat *
receipts_new_chat(const struct message *message, struct error *err)
{
	char *id = message->request_key.text[0] != '\0' ? chat_id_of(message) : NULL;
	struct chat *chat = chats_create(message->agent, id, message->caller, err);

	free(id);
	return chat;
}

/* The key holds the caller, so nobody finds another's. */
json_t *
receipts_find(const char *chat_id, const struct message *message)
{
	if (message->request_key.text[0] == '\0')
		return NULL;

	char *id = *chat_id != '\0' ? xstrdup(chat_id) : chat_id_of(message);
	struct error ignored;
	const struct chat *chat = chats_open(message->agent, id, &ignored);

	free(id);
	if (chat == NULL)
		return NULL;
	return json_incref(json_object_get(
	    json_object_get(chat->record.state, "receipts"), message->request_key.text));
}

void
receipts_keep(struct chat *chat, const struct digest *key, json_t *receipt)
{
	json_t *kept = json_object_get(chat->record.state, "receipts");

	if (key->text[0] == '\0')
		return;
	if (kept == NULL)
		json_object_set_new(chat->record.state, "receipts", kept = json_object());
	if (json_object_size(kept) == MAX_RECEIPTS)
		json_object_del(kept, json_object_iter_key(json_object_iter(kept)));
	json_object_set(kept, key->text, receipt);
	chat_save(chat);
}
