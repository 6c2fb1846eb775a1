#include "agent/chat/state/chat.h"

#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"

bool
chat_is_busy(const struct chat *chat)
{
	return chat->turn != NULL || chat->in_exclusive_command || !TAILQ_EMPTY(&chat->waiting);
}

void
chat_wake(struct chat *chat)
{
	timer_start(chat->tick, 0);
}

void
chat_save(struct chat *chat)
{
	/* The record never gets ahead of the events, so that a restart ends what they left open. */
	if (chat->store_failed || chat_store_save(chat->db, &chat->record, &chat->store_error) == 0)
		return;
	chat->store_failed = true;
	chat_wake(chat);
}

int
chat_flush(struct chat *chat, struct error *err)
{
	const json_t *event;

	if (!chat->store_failed)
		return 0;
	while ((event = json_array_get(chat->unstored, 0)) != NULL &&
	    chat_store_append(chat->db, chat->record.id, event, &chat->store_error) == 0)
		json_array_remove(chat->unstored, 0);
	chat->store_failed =
	    event != NULL || chat_store_save(chat->db, &chat->record, &chat->store_error) == -1;
	*err = chat->store_error;
	return chat->store_failed ? -1 : 0;
}

json_t *
chat_record_event(struct chat *chat, const char *type, json_t *fields_take)
{
	json_t *event = json_build("{s:I, s:s, s:I}", "seq", (json_int_t)++chat->record.cursor,
	    "type", type, "time", (json_int_t)clock_wall_ms());

	json_object_update_new(event, fields_take);
	if (chat->store_failed ||
	    chat_store_append(chat->db, chat->record.id, event, &chat->store_error) == -1) {
		chat->store_failed = true;
		json_array_append(chat->unstored, event);
	}
	chat_wake(chat);
	return event;
}

void
chat_emit(struct chat *chat, const char *type, json_t *fields_take)
{
	json_decref(chat_record_event(chat, type, fields_take));
}

void
chat_warn(struct chat *chat, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	chat_emit(
	    chat, "notice", json_build("{s:s, s:o}", "level", "warning", "text", json_text(text)));
	free(text);
}

json_t *
chat_last(struct chat *chat, const char *type)
{
	for (size_t i = json_array_size(chat->unstored); i-- > 0;)
		if (text_equal(json_get_text(json_array_get(chat->unstored, i), "type"), type))
			return json_deep_copy(json_array_get(chat->unstored, i));
	return chat_store_last(chat->db, chat->record.id, type);
}

json_t *
chat_page(struct chat *chat, int64_t after, const char *type, struct error *err)
{
	json_t *page = chat_store_page(chat->db, chat->record.id, after, type, err), *event;
	size_t i;

	if (json_array_size(page) > 0 || (page == NULL && json_array_size(chat->unstored) == 0))
		return page;
	json_decref(page);
	page = json_array();
	json_array_foreach(chat->unstored, i, event)
		if (json_get_integer(event, "seq", 0) > after &&
		    (type == NULL || text_equal(json_get_text(event, "type"), type)))
			json_array_append_new(page, json_copy(event));
	return page;
}

void
chat_announce_waiting(struct chat *chat, const struct message *message)
{
	chat_emit(chat, "pending",
	    json_build("{s:s, s:s, s:b}", "id", message->id, "text", message->text, "queue",
		message->queue));
}

void
chat_enqueue(struct chat *chat, struct message *take)
{
	take->queue |= !message_can_steer(take);
	TAILQ_INSERT_TAIL(&chat->waiting, take, link);
	chat_announce_waiting(chat, take);
}

void
chat_answer(struct chat *chat, json_t *ids, const struct answer *answer)
{
	static const char *const outcomes[] = {
		[TURN_DONE] = "done",
		[TURN_STOPPED] = "stopped",
		[TURN_CANCELLED] = "cancelled",
		[TURN_FAILED] = "failed",
	};
	json_t *fields = json_build("{s:O, s:s, s:o, s:b, s:O*}", "messages", ids, "outcome",
	    outcomes[answer->outcome], "reply",
	    json_text(answer->reply != NULL ? answer->reply : ""), "turn", answer->ends_turn,
	    "data", answer->data);

	if (answer->withdrawn)
		json_object_set_new(fields, "withdrawn", json_true());
	if (answer->err != NULL)
		json_object_update_new(fields, json_from_error(answer->err));

	json_t *event = chat_record_event(chat, "done", fields);
	if (chat->store_failed && answer->ends_turn && answer->outcome == TURN_DONE) {
		json_object_set_new(event, "outcome", json_string(outcomes[TURN_FAILED]));
		json_object_update_new(event, json_from_error(&chat->store_error));
	}
	json_decref(event);
	for (size_t i = 0; i < json_array_size(ids); i++)
		json_object_del(json_object_get(chat->record.state, "open"),
		    json_string_value(json_array_get(ids, i)));
	chat_save(chat);
}

void
chat_answer_message(struct chat *chat, struct message *take, const struct answer *answer)
{
	json_t *ids = json_build("[s]", take->id);

	chat_answer(chat, ids, answer);
	json_decref(ids);
	message_free(take);
}

void
chat_answer_waiting(struct chat *chat, struct message *message, const struct answer *answer)
{
	TAILQ_REMOVE(&chat->waiting, message, link);
	chat_answer_message(chat, message, answer);
}
