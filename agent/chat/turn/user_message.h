/*
 * Turning a message into what the model reads: a command's template, a skill, attached files and
 * selections. Whatever must be run or read for it goes through the gate. An attachment that
 * cannot be read is taken off the message.
 *
 * `done` never runs inside user_message_start() or after user_message_cancel(), and the work is
 * freed when it is entered. It gets either the prompt or an error.
 */
#ifndef AGENT_CHAT_TURN_USER_MESSAGE_H
#define AGENT_CHAT_TURN_USER_MESSAGE_H

#include "agent/chat/prompt/conversation.h"

struct user_message;

struct user_message *user_message_start(struct conversation *conv, struct message *message,
    void (*done)(const char *prompt, const struct error *err, void *arg), void *arg);

/* See tool_call_review(). Harmless on NULL. */
void user_message_review(struct user_message *draft);

/* Harmless on NULL. */
void user_message_cancel(struct user_message *draft);

#endif
