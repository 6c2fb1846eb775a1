#include "agent/chat/slash/slash.h"

#include <strings.h>

#include "agent/chat/state/settings.h"
#include "agent/chat/turn/turn.h"

struct slash {
	LIST_ENTRY(slash) link;
	struct chat *chat;
	const struct slash_command *builtins, *command;
	struct message *message;
	void (*abandoned)(void *arg);
	void *abandoned_arg;
};

const struct slash_command *
slash_find(const struct slash_command *builtins, const char *name)
{
	for (const struct slash_command *command = builtins; command->name != NULL; command++)
		if (strcasecmp(command->name, name) == 0)
			return command;
	return NULL;
}

void
slash_start(struct chat *chat, const struct slash_command *builtins, struct message *take)
{
	const struct slash_command *command = take->builtin;
	struct slash *call = xmalloc(sizeof(*call));

	*call = (struct slash){
		.chat = chat, .builtins = builtins, .command = command, .message = take
	};
	LIST_INSERT_HEAD(&chat->commands, call, link);
	chat->in_exclusive_command |= command->exclusive;
	chat_emit(chat, "command", json_build("{s:s, s:s}", "id", take->id, "text", take->text));
	command->run(chat->agent, call, take->arguments);
}

/* Returns its message. */
static struct message *
slash_free(struct slash *call)
{
	struct message *message = call->message;

	if (call->command->exclusive)
		call->chat->in_exclusive_command = false;
	LIST_REMOVE(call, link);
	free(call);
	return message;
}

static void
answer(struct slash *call, const struct answer *given)
{
	struct chat *chat = call->chat;

	chat_answer_message(chat, slash_free(call), given);
}

void
slash_reply(struct slash *call, const char *text, json_t *data_take)
{
	answer(call, &(struct answer){ TURN_DONE, text, .data = data_take });
	json_decref(data_take);
}

void
slash_fail(struct slash *call, const struct error *err)
{
	answer(call, &(struct answer){ TURN_FAILED, .err = err });
}

void
slash_failf(struct slash *call, enum error_code code, const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	error_vset(&err, code, format, args);
	va_end(args);
	slash_fail(call, &err);
}

void
slash_pass_to_model(struct slash *call)
{
	struct chat *chat = call->chat;
	struct message *message = slash_free(call);

	message->builtin = NULL;
	chat_enqueue(chat, message);
}

void
slash_on_abandoned(struct slash *call, void (*abandoned)(void *arg), void *arg)
{
	call->abandoned = abandoned;
	call->abandoned_arg = arg;
}

void
slash_abandon_all(struct chat *chat)
{
	for (struct slash *call = LIST_FIRST(&chat->commands), *next; call != NULL; call = next) {
		next = LIST_NEXT(call, link);
		if (call->abandoned != NULL)
			call->abandoned(call->abandoned_arg);
		answer(call, &(struct answer){ TURN_STOPPED, "[Stopped.]" });
	}
}

const char *
slash_chat_id(const struct slash *call)
{
	return call->chat->record.id;
}

bool
slash_from_operator(const struct slash *call)
{
	return call->message->authority.is_operator;
}

const char *
slash_setting(const struct slash *call, const char *key)
{
	return json_get_text(call->chat->record.state, key);
}

void
slash_set(struct slash *call, const char *key, const char *value)
{
	json_t *changes = json_build("{s:o}", key, json_text(value));

	settings_apply(call->chat, changes);
	json_decref(changes);
}

void
slash_tell_model(struct slash *call, const char *text)
{
	json_t *fields = json_build("{s:o}", "text", json_text(text));

	if (call->chat->turn != NULL)
		conversation_emit(turn_conversation(call->chat->turn), "aside", fields);
	else
		chat_emit(call->chat, "aside", fields);
}

struct chat *
slash_chat(const struct slash *call)
{
	return call->chat;
}

struct message *
slash_message(const struct slash *call)
{
	return call->message;
}

const struct slash_command *
slash_builtins(const struct slash *call)
{
	return call->builtins;
}
