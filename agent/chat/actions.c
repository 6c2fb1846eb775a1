#include "agent/chat/actions.h"

#include "agent/chat/chats.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/openai_import.h"
#include "agent/chat/receipts.h"
#include "agent/chat/slash/context.h"
#include "agent/chat/slash/menu.h"
#include "agent/chat/state/follow.h"
#include "agent/chat/state/goal.h"
#include "agent/chat/state/settings.h"
#include "agent/chat/state/todos.h"
#include "agent/chat/turn/turn.h"
#include "agent/undo/undo.h"
#include "lib/text.h"
#include "protocol/caller_id.h"
#include "protocol/chat.h"

#define MAX_OPEN_MESSAGES 32 /* of one chat */
#define MAX_BUSY_CHATS 32

static void
succeed(struct job *job)
{
	job_succeed(job, json_build("{s:s}", "status", "ok"));
}

/* Another caller's chat is refused in the same words as one that does not exist. */
static struct chat *
open_own(struct agent *agent, const json_t *arguments, struct error *err)
{
	const char *id = json_get_or_empty(arguments, "chat_id");
	struct chat *chat = chats_open(agent, id, err);

	if (chat == NULL && err->code != ERR_NOT_FOUND)
		return NULL;
	if (chat != NULL &&
	    (json_get_bool(arguments, "operator", false) ||
		text_equal(chat->record.owner, json_get_text(arguments, "caller"))))
		return chat;
	error_set(err, ERR_NOT_FOUND,
	    "you have no chat \"%.100s\" in this workspace; leave out chat_id to begin one", id);
	return NULL;
}

/* Fails the job if it returns NULL. */
static struct chat *
open_for(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;
	struct chat *chat = open_own(agent, arguments, &err);

	if (chat == NULL)
		job_fail(job, &err);
	return chat;
}

static int
check_capacity(
    struct agent *agent, const struct chat *chat, const struct message *message, struct error *err)
{
	const struct chat *other;
	size_t busy = 0;

	if (chat != NULL &&
	    json_object_size(json_object_get(chat->record.state, "open")) >= MAX_OPEN_MESSAGES &&
	    (message->builtin == NULL || !LIST_EMPTY(&chat->commands) ||
		message->builtin->exclusive))
		return error_set(err, ERR_BUSY,
		    "%d messages are waiting for this chat's answer; wait for it, or stop the chat",
		    MAX_OPEN_MESSAGES);
	LIST_FOREACH(other, &agent->chats->loaded, link)
		busy += other != chat && chat_is_busy(other);
	if (busy >= MAX_BUSY_CHATS)
		return error_set(err, ERR_BUSY,
		    "%d chats are at work in this workspace; wait for one, or stop one",
		    MAX_BUSY_CHATS);
	return 0;
}

static int
choose_profile(struct agent *agent, const struct chat *chat, const json_t *body,
    struct message *message, struct error *err)
{
	const char *name = json_get_text(body, "agent");

	if (name == NULL && chat != NULL)
		name = json_get_text(chat->record.state, "agent");
	message->profile = profiles_find(
	    agent, name != NULL ? name : profiles_default(agent), PROFILE_FOR_CHAT, err);
	if (message->profile == NULL && name == NULL)
		error_set(err, err->code, "default_agent: %s", err->message);
	/* With its definition broken or gone, a chat still takes /agents; it can change nothing. */
	if (message->profile == NULL && message->builtin != NULL)
		message->profile = json_build("{s:s, s:b}", "name", "plan", "read_only", true);
	return message->profile != NULL ? 0 : -1;
}

/* A chat is only created for a message that is in order. */
static struct chat *
admit(struct agent *agent, const json_t *arguments, const json_t *changes, struct message *message,
    struct error *err)
{
	const json_t *history = json_object_get(arguments, "history");
	struct chat *chat = NULL;

	/* Models fill an optional argument with "". */
	if (*json_get_or_empty(arguments, "chat_id") != '\0' &&
	    (chat = open_own(agent, arguments, err)) == NULL)
		return NULL;
	if (settings_check(agent, changes, err) == -1 || menu_resolve(agent, message, err) == -1 ||
	    choose_profile(agent, chat, changes, message, err) == -1 ||
	    check_capacity(agent, chat, message, err) == -1)
		return NULL;
	if (chat != NULL || history == NULL)
		return chat != NULL ? chat : receipts_new_chat(message, err);
	if ((chat = openai_import_chat(agent, history, message, err)) == NULL)
		return NULL;
	json_decref(message->profile);
	return choose_profile(agent, chat, changes, message, err) == 0 ? chat : NULL;
}

/* The settings that a message brings along. */
static json_t *
changes_of(const json_t *body)
{
	static const char *const keys[] = { "agent", "model", "effort" };
	json_t *changes = json_object();

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!json_is_null(json_object_get(body, keys[i])))
			json_object_set(changes, keys[i], json_object_get(body, keys[i]));
	return changes;
}

/* A mode or an agent that is chosen limits all that is under way or waiting, at once. */
static void
narrow(struct chat *chat, const char *named_mode, const json_t *changes)
{
	const char *name = json_is_null(json_object_get(changes, "agent"))
	    ? profiles_default(chat->agent)
	    : json_get_text(changes, "agent");
	enum call_mode mode = MODE_BYPASS;
	struct error ignored;
	json_t *profile =
	    name != NULL ? profiles_find(chat->agent, name, PROFILE_FOR_CHAT, &ignored) : NULL;

	mode_from_name(named_mode, &mode);
	turn_narrow(chat, mode, profile);
	json_decref(profile);
}

static bool
waits_for_model(const struct chat *chat, const char *id)
{
	const struct message *message;

	TAILQ_FOREACH(message, &chat->waiting, link)
		if (text_equal(message->id, id))
			return message->builtin == NULL;
	return false;
}

/* Returns the receipt. */
static json_t *
deliver(struct chat *chat, const json_t *arguments, const json_t *changes, struct message *take,
    struct error *err)
{
	const char *instructions = json_get_text(arguments, "instructions");
	struct digest key = take->request_key;
	json_t *receipt = json_build("{s:s, s:s, s:I}", "chat_id", chat->record.id, "message_id",
	    take->id, "cursor", (json_int_t)chat->record.cursor);

	if (instructions != NULL &&
	    !text_equal(instructions, json_get_text(chat->record.state, "instructions"))) {
		json_object_set_new(chat->record.state, "instructions", json_string(instructions));
		chat_emit(chat, "aside", json_build("{s:s}", "text", instructions));
	}
	if (chat_is_busy(chat))
		narrow(chat, json_get_text(json_object_get(arguments, "body"), "mode"), changes);
	settings_apply(chat, changes);
	if (take->builtin == NULL)
		slash_file_attach(chat, take);
	if (chats_accept(chat, take, err) == -1) {
		json_decref(receipt);
		return NULL;
	}
	json_object_set_new(receipt, "for_model",
	    json_boolean(waits_for_model(chat, json_get_text(receipt, "message_id"))));
	receipts_keep(chat, &key, receipt);
	return receipt;
}

static void
act_send(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;
	struct message *message = message_new(agent, arguments, &err);

	if (message == NULL) {
		job_fail(job, &err);
		return;
	}
	json_t *changes = changes_of(json_object_get(arguments, "body"));
	json_t *receipt = receipts_find(json_get_or_empty(arguments, "chat_id"), message);
	struct chat *chat =
	    receipt == NULL ? admit(agent, arguments, changes, message, &err) : NULL;

	if (chat != NULL && chat_flush(chat, &err) == -1)
		chat = NULL;
	if (chat != NULL || receipt != NULL)
		message->authority.ticket = xstrdup(json_get_or_empty(arguments, "ticket"));
	if (chat != NULL)
		receipt = deliver(chat, arguments, changes, message, &err);
	else
		message_free(message);
	json_decref(changes);
	if (receipt != NULL)
		job_succeed(job, receipt);
	else
		job_fail(job, &err);
}

static void
act_list(struct agent *agent, struct job *job, const json_t *arguments)
{
	const char *owner = json_get_bool(arguments, "operator", false)
	    ? NULL
	    : json_get_or_empty(arguments, "caller");
	struct error err;
	json_t *rows = chats_db(agent, &err) != NULL
	    ? chat_store_list(agent->chats->db, owner, NULL, &err)
	    : NULL;
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		const struct chat *chat = chats_find_loaded(agent, json_get_or_empty(row, "id"));

		json_object_set_new(
		    row, "owner", caller_id_to_name(json_get_or_empty(row, "owner")));
		json_object_set_new(row, "busy", json_boolean(chat != NULL && chat_is_busy(chat)));
	}
	if (rows == NULL)
		job_fail(job, &err);
	else
		job_succeed(job, json_build("{s:o}", "chats", rows));
}

static json_t *
describe(struct chat *chat)
{
	json_t *state = settings_describe(chat), *pending = json_array(),
	       *meter = chat_last(chat, "meter");
	const struct message *message;

	TAILQ_FOREACH(message, &chat->waiting, link)
		json_array_append_new(pending,
		    json_build("{s:s, s:s, s:b}", "id", message->id, "text", message->text, "queue",
			message->queue));
	json_object_update_new(state,
	    json_build("{s:s, s:o, s:I, s:b, s:I, s:o, s:{s:I, s:I}, s:o?, s:o}", "id",
		chat->record.id, "owner", caller_id_to_name(chat->record.owner), "updated_at",
		(json_int_t)chat->record.updated_ms, "busy", chat_is_busy(chat), "cursor",
		(json_int_t)chat->record.cursor, "todos", todos_read(chat), "meter", "used",
		json_get_integer(meter, "used", 0), "limit",
		json_get_integer(meter, "limit", CHAT_DEFAULT_CONTEXT), "goal", goal_read(chat),
		"pending", pending));
	json_decref(meter);
	return state;
}

static int
check_mode(const json_t *changes, struct error *err)
{
	const json_t *given = json_object_get(changes, "mode");
	enum call_mode mode;

	if (given == NULL || json_is_null(given) ||
	    mode_from_name(json_get_text(changes, "mode"), &mode))
		return 0;
	return error_set(err, ERR_BAD_REQUEST, "\"mode\" must be auto, manual or bypass");
}

static void
act_update(struct agent *agent, struct job *job, const json_t *arguments)
{
	const json_t *changes = json_object_get(arguments, "body");
	struct chat *chat = open_for(agent, job, arguments);
	struct error err;

	if (chat == NULL)
		return;
	if (settings_check(agent, changes, &err) == -1 || check_mode(changes, &err) == -1 ||
	    chat_flush(chat, &err) == -1) {
		job_fail(job, &err);
		return;
	}
	narrow(chat, json_get_text(changes, "mode"), changes);
	settings_apply(chat, changes);
	if (chat->store_failed)
		job_fail(job, &chat->store_error);
	else
		job_succeed(job, describe(chat));
}

static void
act_get(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct chat *chat = open_for(agent, job, arguments);

	if (chat != NULL)
		job_succeed(job, describe(chat));
}

static void
on_forgotten(json_t *result UNUSED, const struct error *err, void *job)
{
	if (err != NULL)
		job_failf(job, err->code, "the chat is deleted, but its snapshots are not: %s",
		    err->message);
	else
		succeed(job);
}

static void
on_delete_abandoned(void *wait)
{
	undo_cancel(wait);
}

static void
act_delete(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct chat *chat = open_for(agent, job, arguments);
	const char *id = json_get_or_empty(arguments, "chat_id");
	struct error err;

	if (chat == NULL)
		return;
	chats_unload(chat);

	struct undo_wait *wait = undo_forget(agent, id, on_forgotten, job);
	if (chat_store_delete(agent->chats->db, id, &err) == -1) {
		undo_cancel(wait);
		job_fail(job, &err);
	} else if (wait != NULL) {
		job_on_abandoned(job, on_delete_abandoned, wait);
	} else {
		succeed(job);
	}
}

static void
act_events(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct chat *chat = open_for(agent, job, arguments);

	if (chat != NULL)
		follow_start(chat, job, json_object_get(arguments, "body"));
}

static void
act_stop(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct chat *chat = open_for(agent, job, arguments);

	if (chat == NULL)
		return;
	chats_stop(chat);
	succeed(job);
}

/* Fails the job if it returns NULL. */
static struct message *
find_waiting(struct chat *chat, struct job *job, const json_t *arguments)
{
	struct message *message;

	TAILQ_FOREACH(message, &chat->waiting, link)
		if (text_equal(message->id, json_get_text(arguments, "message_id")))
			return message;
	job_failf(job, ERR_CONFLICT,
	    "that message is no longer waiting; if the model has read it, stop the chat");
	return NULL;
}

static void
act_switch(struct agent *agent, struct job *job, const json_t *arguments)
{
	const json_t *queue = json_object_get(json_object_get(arguments, "body"), "queue");
	struct chat *chat = open_for(agent, job, arguments);
	struct message *message = chat != NULL ? find_waiting(chat, job, arguments) : NULL;

	if (message == NULL)
		return;
	if (!json_is_boolean(queue)) {
		job_failf(job, ERR_BAD_REQUEST, "\"queue\" must be true or false");
	} else if (json_is_false(queue) && !message_can_steer(message)) {
		job_failf(job, ERR_CONFLICT,
		    "a command cannot steer a turn; it runs when the turn has ended");
	} else {
		message->queue = json_is_true(queue);
		chat_announce_waiting(chat, message);
		succeed(job);
	}
}

static void
act_cancel(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct chat *chat = open_for(agent, job, arguments);
	struct message *message = chat != NULL ? find_waiting(chat, job, arguments) : NULL;

	if (message == NULL)
		return;
	chat_answer_waiting(chat, message, &(struct answer){ TURN_CANCELLED, .withdrawn = true });
	succeed(job);
}

static void
act_menu(struct agent *agent, struct job *job, const json_t *arguments UNUSED)
{
	job_succeed(job, menu_describe(agent));
}

/* The hub delegates through chat_send; this only lets it inspect a call before it asks. */
static void
refuse_direct_call(struct agent *agent UNUSED, struct job *job, const json_t *arguments UNUSED)
{
	job_failf(job, ERR_UNKNOWN_TOOL, CHAT_TOOL " cannot be run as a plain call");
}

static int
start(struct agent *agent, struct error *err UNUSED)
{
	agent->chats = xcalloc(1, sizeof(*agent->chats));
	return 0;
}

/* Turns under way are left as a crash would leave them, and recovered when they are next opened. */
static void
stop(struct agent *agent)
{
	if (agent->chats == NULL)
		return;
	while (!LIST_EMPTY(&agent->chats->loaded))
		chats_unload(LIST_FIRST(&agent->chats->loaded));
	db_close(agent->chats->db);
	free(agent->chats);
}

static const struct handler actions[] = {
	{ "chat_send", act_send },
	{ "chat_list", act_list },
	{ "chat_get", act_get },
	{ "chat_update", act_update },
	{ "chat_delete", act_delete },
	{ "chat_events", act_events },
	{ "chat_stop", act_stop },
	{ "chat_switch", act_switch },
	{ "chat_cancel", act_cancel },
	{ "chat_menu", act_menu },
	{ 0 },
};

const struct agent_part chat_part = {
	.tools = (const struct handler[]){ { CHAT_TOOL, refuse_direct_call }, { 0 } },
	.operator_actions = actions,
	.start = start,
	.stop = stop,
};
