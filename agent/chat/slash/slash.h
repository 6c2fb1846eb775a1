/*
 * Running a built-in slash command. One is added with a line in the table of menu.c.
 *
 * `run` ends its call exactly once, at once or later, with slash_reply() or slash_fail(). The call
 * is freed then, as it is after `abandoned` returns.
 */
#ifndef AGENT_CHAT_SLASH_SLASH_H
#define AGENT_CHAT_SLASH_SLASH_H

#include "agent/chat/state/chat.h"

/* One call of a command. */
struct slash {
	LIST_ENTRY(slash) link;
	struct agent *agent;
	struct chat *chat;
	struct message *message;
	const char *arguments; /* the rest of the message, trimmed */
	void (*abandoned)(void *arg);
	void *abandoned_arg;
};

struct slash_command {
	const char *name; /* without the slash */
	const char *hint; /* its arguments, for the menu; may be NULL */
	const char *description;
	void (*run)(struct slash *call);
	bool exclusive; /* it waits for a turn under way, and later messages wait for it */
};

/* The text is Markdown for the person. `data_take` may be NULL. */
void slash_reply(struct slash *call, json_t *data_take, const char *format, ...) PRINTF_LIKE(3, 4);
void slash_fail(struct slash *call, const struct error *err);
void slash_failf(struct slash *call, enum error_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Ends the call in a third way: its message goes on to the model, in a turn of its own. */
void slash_pass_to_model(struct slash *call);

/* A command that answers later must set this. It fires if the chat is stopped or deleted. */
void slash_on_abandoned(struct slash *call, void (*abandoned)(void *arg), void *arg);

/* Runs the message's `builtin`. */
void slash_start(struct chat *chat, struct message *take);

/* Answers the chat's commands that are under way as stopped. */
void slash_abandon_all(struct chat *chat);

#endif
