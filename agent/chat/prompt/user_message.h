/*
 * Turning a message into what the model reads: a command's template, a skill, attached files and
 * selections. Whatever must be run or read for it goes through the gate.
 *
 * `done` never runs inside compose_start() or after compose_cancel(), and the work dies when it is
 * entered. It gets either the prompt or an error.
 */
#ifndef AGENT_CHAT_PROMPT_USER_MESSAGE_H
#define AGENT_CHAT_PROMPT_USER_MESSAGE_H

#include "agent/chat/turn/conversation.h"

struct compose;

struct compose *compose_start(struct scope *scope, const struct message *message,
    void (*done)(const char *prompt, const struct error *err, void *arg), void *arg);

/* Harmless on NULL. */
void compose_cancel(struct compose *compose);

#endif
