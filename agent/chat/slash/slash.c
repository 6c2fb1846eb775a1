#include "agent/chat/slash/slash.h"

void
slash_start(struct chat *chat, struct message *take)
{
	struct slash *call = xmalloc(sizeof(*call));

	*call = (struct slash){
		.agent = chat->agent, .chat = chat, .message = take, .arguments = take->arguments
	};
	LIST_INSERT_HEAD(&chat->commands, call, link);
	chat->in_exclusive_command |= take->builtin->exclusive;
	chat_emit(chat, "command", json_build("{s:s, s:s}", "id", take->id, "text", take->text));
	take->builtin->run(call);
}

/* Returns its message. */
static struct message *
slash_free(struct slash *call)
{
	struct message *message = call->message;

	if (message->builtin->exclusive)
		call->chat->in_exclusive_command = false;
	LIST_REMOVE(call, link);
	free(call);
	return message;
}

static void
answer(struct slash *call, const struct answer *given)
{
	struct chat *chat = call->chat;
	char *names = message_attachment_names(call->message);

	if (*names != '\0')
		chat_warn(chat, "This command does not reach the model, so neither did: %s", names);
	free(names);
	chat_answer_message(chat, slash_free(call), given);
}

void
slash_reply(struct slash *call, json_t *data_take, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	answer(call, &(struct answer){ TURN_DONE, text, .data = data_take });
	json_decref(data_take);
	free(text);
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
