#include "agent/chat/recover.h"

#include "agent/chat/turn/goal.h"

static void
keep_partial_answer(struct chat *chat)
{
	struct buf text = { 0 }, thinking = { 0 };
	json_int_t after = 0;
	struct error err;
	json_t *page, *delta;
	size_t i;

	while (json_array_size(
		   page = journal_page(chat->db, chat->record.id, after, "delta", &err)) > 0) {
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

void
recover_chat(struct chat *chat)
{
	json_t *ids = json_array(), *value;
	struct error err;
	const char *id;

	json_object_foreach(json_object_get(chat->record.state, "open"), id, value)
		json_array_append_new(ids, json_string(id));
	if (json_array_size(ids) > 0) {
		keep_partial_answer(chat);
		close_open_call(chat);
		goal_pause(chat, "The agent was restarted.");
		error_set(&err, ERR_OUTCOME_UNKNOWN,
		    "the agent stopped before it had answered; the chat is kept, so send a message to go on");
		chat_answer(
		    chat, ids, &(struct answer){ OUTCOME_FAILED, .err = &err, .ends_turn = true });
	}
	json_decref(ids);
}
