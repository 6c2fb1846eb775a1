#include "agent/chat/chats.h"

#include "agent/chat/slash/slash.h"
#include "agent/chat/state/follow.h"
#include "agent/chat/state/goal.h"
#include "agent/chat/turn/turn.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/secret.h"
#include "lib/text.h"

#define STORE_RETRY_S 5
#define MAX_UNSTORED_EVENTS 100000 /* far more than the end of a turn can leave */

struct db *
chats_db(struct agent *agent, struct error *err)
{
	if (agent->chats->db == NULL)
		agent->chats->db = chat_store_open(agent->options->state_dir, agent->root, err);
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

static void
keep_partial_answer(struct chat *chat)
{
	struct buf text = { 0 }, thinking = { 0 };
	json_int_t after = 0;
	struct error err;
	json_t *page, *delta;
	size_t i;

	while (json_array_size(
		   page = chat_store_page(chat->db, chat->record.id, after, "delta", &err)) > 0) {
		json_array_foreach(page, i, delta) {
			buf_puts(&text, json_get_or_empty(delta, "text"));
			buf_puts(&thinking, json_get_or_empty(delta, "thinking"));
			after = json_get_integer(delta, "seq", INT64_MAX);
		}
		json_decref(page);
	}
	json_decref(page);
	if (after > 0)
		chat_emit(chat, "assistant",
		    json_build("{s:o, s:o, s:i, s:[], s:b}", "text", json_take_buf(&text),
			"thinking", json_take_buf(&thinking), "thinking_ms", 0, "calls", "partial",
			true));
}

static void
close_open_call(struct chat *chat)
{
	json_t *call = chat_last(chat, "tool_call"), *result = chat_last(chat, "tool_result");

	if (json_get_integer(call, "seq", 0) > json_get_integer(result, "seq", 0))
		chat_emit(chat, "tool_result",
		    json_build("{s:s, s:s, s:O*, s:b, s:i, s:s, s:s}", "call_id",
			json_get_or_empty(call, "call_id"), "tool", json_get_or_empty(call, "tool"),
			"task", json_object_get(call, "task"), "ok", false, "ms", 0, "code",
			"outcome_unknown", "output",
			"Error: the agent stopped during this call, which may have run."));
	json_decref(call);
	json_decref(result);
}

/* Ends the turn that an agent was in when it stopped or crashed. */
static void
recover(struct chat *chat)
{
	json_t *ids = json_array(), *value;
	struct error err;
	const char *id;

	json_object_foreach(json_object_get(chat->record.state, "open"), id, value)
		json_array_append_new(ids, json_string(id));
	if (json_array_size(ids) > 0) {
		/* Readers may have seen events that were never stored. */
		chat->record.cursor += MAX_UNSTORED_EVENTS;
		keep_partial_answer(chat);
		close_open_call(chat);
		goal_pause(chat, "The agent was restarted.");
		error_set(&err, ERR_OUTCOME_UNKNOWN,
		    "the agent stopped before it had answered; the chat is kept, so send a message to go on");
		chat_answer(
		    chat, ids, &(struct answer){ TURN_FAILED, .err = &err, .ends_turn = true });
	}
	json_decref(ids);
}

static void
start_waiting(struct chat *chat)
{
	struct message *message;

	while (chat->turn == NULL && !chat->in_exclusive_command &&
	    (message = TAILQ_FIRST(&chat->waiting)) != NULL) {
		TAILQ_REMOVE(&chat->waiting, message, link);
		if (message->builtin != NULL)
			slash_start(chat, message);
		else
			turn_start(chat, message);
	}
}

static void
answer_all_waiting(struct chat *chat, const struct answer *answer)
{
	while (!TAILQ_EMPTY(&chat->waiting))
		chat_answer_waiting(chat, TAILQ_FIRST(&chat->waiting), answer);
}

/* What is not stored does not go on. Its readers are told from memory. */
static void
give_up(struct chat *chat)
{
	struct error err = chat->store_error;

	if (chat->turn != NULL)
		turn_fail(chat->turn, &err);
	answer_all_waiting(chat, &(struct answer){ TURN_FAILED, .err = &err });
	if (chat_flush(chat, &err) == -1)
		timer_start(chat->tick, STORE_RETRY_S);
}

static void
on_tick(void *arg)
{
	struct chat *chat = arg;

	if (chat->store_failed)
		give_up(chat);
	start_waiting(chat);
	follow_deliver(chat);
	if (!chat_is_busy(chat) && LIST_EMPTY(&chat->commands) && LIST_EMPTY(&chat->followers) &&
	    !chat->store_failed)
		chats_unload(chat);
}

static struct chat *
chat_new(struct agent *agent, const struct chat_record *record)
{
	struct chat *chat = xcalloc(1, sizeof(*chat));

	chat->agent = agent;
	chat->db = agent->chats->db;
	chat->record = *record;
	chat->tick = timer_new(agent->base, on_tick, chat);
	chat->unstored = json_array();
	TAILQ_INIT(&chat->waiting);
	LIST_INSERT_HEAD(&agent->chats->loaded, chat, link);
	chat_wake(chat);
	return chat;
}

struct chat *
chats_create(struct agent *agent, const char *id, const char *owner, struct error *err)
{
	struct chat *chat = id != NULL ? chats_open(agent, id, err) : NULL;

	if (id != NULL && (chat != NULL || err->code != ERR_NOT_FOUND))
		return chat;

	struct chat_record record = {
		.id = id != NULL ? xstrdup(id) : secret_new("chat_", 16),
		.owner = xstrdup(owner),
		.title = xstrdup(""),
		.state = json_build("{s:{}}", "open"),
		.updated_ms = clock_wall_ms(),
	};

	if (chats_db(agent, err) != NULL && chat_store_save(agent->chats->db, &record, err) == 0)
		return chat_new(agent, &record);
	chat_record_clear(&record);
	return NULL;
}

struct chat *
chats_open(struct agent *agent, const char *id, struct error *err)
{
	struct chat *chat = chats_find_loaded(agent, id);
	struct chat_record record;

	if (chat != NULL)
		return chat;
	if (chats_db(agent, err) == NULL ||
	    chat_store_load(agent->chats->db, id, &record, err) == -1)
		return NULL;
	chat = chat_new(agent, &record);
	recover(chat);
	return chat;
}

void
chats_unload(struct chat *chat)
{
	struct message *message;
	struct error ignored;

	slash_abandon_all(chat);
	turn_free(chat->turn);
	chat_flush(chat, &ignored);
	while ((message = TAILQ_FIRST(&chat->waiting)) != NULL) {
		TAILQ_REMOVE(&chat->waiting, message, link);
		message_free(message);
	}
	follow_fail_all(chat);
	LIST_REMOVE(chat, link);
	timer_free(chat->tick);
	json_decref(chat->unstored);
	chat_record_clear(&chat->record);
	free(chat);
}

int
chats_accept(struct chat *chat, struct message *take, struct error *err)
{
	json_object_set_new(json_object_get(chat->record.state, "open"), take->id, json_true());
	chat->record.updated_ms = clock_wall_ms();
	chat_save(chat);
	if (chat->store_failed) {
		json_object_del(json_object_get(chat->record.state, "open"), take->id);
		message_free(take);
		*err = chat->store_error;
		return -1;
	}
	if (take->builtin != NULL && !take->builtin->exclusive)
		slash_start(chat, take);
	else
		chat_enqueue(chat, take);
	return 0;
}

void
chats_stop(struct chat *chat)
{
	slash_abandon_all(chat);
	if (chat->turn != NULL)
		turn_stop(chat->turn);
	answer_all_waiting(chat, &(struct answer){ TURN_CANCELLED });
}
