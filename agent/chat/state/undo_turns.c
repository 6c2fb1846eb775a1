#include "agent/chat/state/undo_turns.h"

#include "agent/undo/undo.h"

#define KEY "undo_turns"
#define MAX_TURNS 200

void
undo_turns_begin(struct chat *chat)
{
	json_object_update_missing_new(chat->record.state, json_build("{s:[]}", KEY));

	json_t *turns = json_object_get(chat->record.state, KEY);
	int64_t number = chat->record.cursor + 1;

	if (json_array_size(turns) == MAX_TURNS)
		json_array_remove(turns, 0);
	json_array_append_new(turns, json_integer(number));
	chat_save(chat);
	undo_begin(chat->agent, chat->record.id, number);
}

int64_t
undo_turns_last(const struct chat *chat)
{
	const json_t *turns = json_object_get(chat->record.state, KEY);

	return json_integer_value(json_array_get(turns, json_array_size(turns) - 1));
}

void
undo_turns_drop_last(struct chat *chat)
{
	json_t *turns = json_object_get(chat->record.state, KEY);

	json_array_remove(turns, json_array_size(turns) - 1);
}
