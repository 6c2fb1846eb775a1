/*
 * Running a built-in slash command. One is added with a line in table.c.
 *
 * `run` ends its call exactly once, at once or later, with slash_reply() or slash_fail(). The call
 * is freed then, as it is after `abandoned` returns.
 */
#ifndef AGENT_CHAT_SLASH_SLASH_H
#define AGENT_CHAT_SLASH_SLASH_H

#include "agent/agent.h"
#include "lib/format/json.h"

struct chat;
struct message;
struct slash;

struct slash_command {
	const char *name; /* without the slash */
	const char *hint; /* its arguments, for the menu; may be NULL */
	const char *description;
	/* `arguments` is the rest of the message without the blanks around it, and lasts as long as
	 * the call. */
	void (*run)(struct agent *agent, struct slash *call, const char *arguments);
	bool exclusive; /* it waits for a turn under way, and later messages wait for it */
};

/* `text` is Markdown for the person. `data_take` may be NULL. */
void slash_reply(struct slash *call, const char *text, json_t *data_take);
void slash_fail(struct slash *call, const struct error *err);
void slash_failf(struct slash *call, enum error_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* A command that answers later must set this. It fires if the chat is stopped or deleted. */
void slash_on_abandoned(struct slash *call, void (*abandoned)(void *arg), void *arg);

const char *slash_chat_id(const struct slash *call);
bool slash_from_operator(const struct slash *call);

/* The chat's "agent", "model" or "effort". NULL means the default. */
const char *slash_setting(const struct slash *call, const char *key);
void slash_set(struct slash *call, const char *key, const char *value);

/* Tells the model something with the next message, such as that its changes were taken back. */
void slash_tell_model(struct slash *call, const char *text);

/* Ends the call in a third way: its message goes on to the model, in a turn of its own. */
void slash_pass_to_model(struct slash *call);

struct chat *slash_chat(const struct slash *call);
struct message *slash_message(const struct slash *call);

/* The list that the command was started from, for those that show it. */
const struct slash_command *slash_builtins(const struct slash *call);

/* The command of that name in a list that ends with { 0 }, or NULL. */
const struct slash_command *slash_find(const struct slash_command *builtins, const char *name);

/* Runs the message's `builtin`, which is one of `builtins`. */
void slash_start(struct chat *chat, const struct slash_command *builtins, struct message *take);

/* Answers the chat's commands that are under way as stopped. */
void slash_abandon_all(struct chat *chat);

#endif
