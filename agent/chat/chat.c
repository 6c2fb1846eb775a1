#include "agent/chat/chat.h"

#include "agent/chat/follow.h"
#include "agent/chat/prompt/context.h"
#include "agent/chat/recover.h"
#include "agent/chat/slash/slash.h"
#include "agent/chat/turn/turn.h"
#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/timer.h"

struct db *
chats_db(struct agent *agent, struct error *err)
{
	if (agent->chats->db == NULL)
		agent->chats->db = journal_open(agent->options->state_dir, agent->root, err);
	return agent->chats->db;
}

struct chat *
chats_find_loaded(struct agent *agent, const char *id)
{
	struct chat *chat;

	LIST_FOREACH(chat, &agent->chats->loaded, link)
		if (text_equal(chat->record.id, id))
			return chat;
	return NULL;
}

bool
chat_is_busy(const struct chat *chat)
{
	return chat->turn != NULL || chat->command_has_floor || !TAILQ_EMPTY(&chat->waiting);
}

static void
start_waiting(struct chat *chat)
{
	struct message *message;

	while (chat->turn == NULL && !chat->command_has_floor &&
	    (message = TAILQ_FIRST(&chat->waiting)) != NULL) {
		TAILQ_REMOVE(&chat->waiting, message, link);
		if (message->builtin != NULL)
			slash_start(chat, message->builtin, message);
		else
			turn_start(chat, message);
	}
}

static void
on_tick(void *arg)
{
	struct chat *chat = arg;

	start_waiting(chat);
	follow_deliver(chat);
	if (!chat_is_busy(chat) && LIST_EMPTY(&chat->commands) && LIST_EMPTY(&chat->followers) &&
	    !chat->broken)
		chat_free(chat);
}

void
chat_wake(struct chat *chat)
{
	timer_start(chat->tick, 0);
}

static struct chat *
chat_new(struct agent *agent, const struct chat_record *record)
{
	struct chat *chat = xcalloc(1, sizeof(*chat));

	chat->agent = agent;
	chat->db = agent->chats->db;
	chat->record = *record;
	chat->tick = timer_new(agent->base, on_tick, chat);
	TAILQ_INIT(&chat->waiting);
	LIST_INSERT_HEAD(&agent->chats->loaded, chat, link);
	chat_wake(chat);
	return chat;
}

struct chat *
chat_create(struct agent *agent, const char *owner, struct error *err)
{
	struct chat_record record = {
		.id = secret_new("chat_", 16),
		.owner = xstrdup(owner),
		.title = xstrdup(""),
		.state = json_build("{s:{}}", "open"),
		.updated_ms = clock_wall_ms(),
	};

	if (chats_db(agent, err) != NULL && journal_save(agent->chats->db, &record, err) == 0)
		return chat_new(agent, &record);
	journal_record_clear(&record);
	return NULL;
}

struct chat *
chat_open(struct agent *agent, const char *id, struct error *err)
{
	struct chat *chat = chats_find_loaded(agent, id);
	struct chat_record record;

	if (chat != NULL)
		return chat;
	if (chats_db(agent, err) == NULL || journal_load(agent->chats->db, id, &record, err) == -1)
		return NULL;
	chat = chat_new(agent, &record);
	recover_chat(chat);
	return chat;
}

void
chat_free(struct chat *chat)
{
	struct message *message;

	slash_abandon_all(chat);
	turn_free(chat->turn);
	while ((message = TAILQ_FIRST(&chat->waiting)) != NULL) {
		TAILQ_REMOVE(&chat->waiting, message, link);
		message_free(message);
	}
	follow_dismiss(chat);
	LIST_REMOVE(chat, link);
	timer_free(chat->tick);
	journal_record_clear(&chat->record);
	free(chat);
}

void
chat_save(struct chat *chat)
{
	if (journal_save(chat->db, &chat->record, &chat->breakage) == -1)
		chat->broken = true;
}

json_t *
chat_record_event(struct chat *chat, const char *type, json_t *fields_take)
{
	json_t *event = json_build("{s:I, s:s, s:I}", "seq", (json_int_t)++chat->record.cursor,
	    "type", type, "time", (json_int_t)clock_wall_ms());

	json_object_update_new(event, fields_take);
	if (journal_append(chat->db, chat->record.id, event, &chat->breakage) == -1)
		chat->broken = true;
	chat_wake(chat);
	return event;
}

void
chat_emit(struct chat *chat, const char *type, json_t *fields_take)
{
	json_decref(chat_record_event(chat, type, fields_take));
}

void
chat_notice(struct chat *chat, const char *level, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	chat_emit(
	    chat, "notice", json_build("{s:s, s:o}", "level", level, "text", json_text(text)));
	free(text);
}

json_t *
chat_last(struct chat *chat, const char *type)
{
	return journal_last(chat->db, chat->record.id, type);
}

static json_int_t
last_seq(struct chat *chat, const char *type)
{
	json_t *event = chat_last(chat, type);
	json_int_t seq = json_get_integer(event, "seq", 1);

	json_decref(event);
	return seq;
}

struct context *
chat_load_context(struct chat *chat, struct error *err)
{
	json_int_t compacted = last_seq(chat, "compaction");
	json_int_t cleared = last_seq(chat, "cleared");
	json_int_t after = (compacted > cleared ? compacted : cleared) - 1;
	struct context *context = context_new();

	for (size_t count = 1; count > 0;) {
		json_t *page = journal_page(chat->db, chat->record.id, after, NULL, err), *event;
		size_t i;

		if (page == NULL) {
			context_free(context);
			return NULL;
		}
		json_array_foreach(page, i, event) {
			after = json_get_integer(event, "seq", INT64_MAX);
			if (json_object_get(event, "task") == NULL)
				context_add(context, event);
		}
		count = json_array_size(page);
		json_decref(page);
	}
	return context;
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
chat_accept(struct chat *chat, struct message *take)
{
	json_object_set_new(json_object_get(chat->record.state, "open"), take->id, json_true());
	chat->record.updated_ms = clock_wall_ms();
	chat->broken = false;
	chat_save(chat);
	if (take->builtin != NULL && !take->builtin->exclusive)
		slash_start(chat, take->builtin, take);
	else
		chat_enqueue(chat, take);
}

void
chat_answer(struct chat *chat, json_t *ids, const struct answer *answer)
{
	static const char *const outcomes[] = {
		[OUTCOME_DONE] = "done",
		[OUTCOME_STOPPED] = "stopped",
		[OUTCOME_CANCELLED] = "cancelled",
		[OUTCOME_FAILED] = "failed",
	};
	json_t *fields = json_build("{s:O, s:s, s:o, s:b, s:O*}", "messages", ids, "outcome",
	    outcomes[answer->outcome], "reply",
	    json_text(answer->reply != NULL ? answer->reply : ""), "turn", answer->ends_turn,
	    "data", answer->data);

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

void
chat_stop(struct chat *chat)
{
	struct message *message;

	while ((message = TAILQ_FIRST(&chat->waiting)) != NULL) {
		TAILQ_REMOVE(&chat->waiting, message, link);
		chat_answer_message(chat, message, &(struct answer){ OUTCOME_CANCELLED });
	}
	slash_abandon_all(chat);
	if (chat->turn != NULL)
		turn_stop(chat->turn);
}
