#include "agent/chat/state/chat.h"

#include "lib/clock.h"
#include "lib/loop.h"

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
	if (chat_store_save(chat->db, &chat->record, &chat->store_error) == -1)
		chat->store_failed = true;
}

json_t *
chat_record_event(struct chat *chat, const char *type, json_t *fields_take)
{
	json_t *event = json_build("{s:I, s:s, s:I}", "seq", (json_int_t)++chat->record.cursor,
	    "type", type, "time", (json_int_t)clock_wall_ms());

	json_object_update_new(event, fields_take);
	if (chat_store_append(chat->db, chat->record.id, event, &chat->store_error) == -1)
		chat->store_failed = true;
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
	return chat_store_last(chat->db, chat->record.id, type);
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
	chat_emit(chat, "done", fields);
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
