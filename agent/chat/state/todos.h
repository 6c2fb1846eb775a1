/* The model's todo list. */
#ifndef AGENT_CHAT_STATE_TODOS_H
#define AGENT_CHAT_STATE_TODOS_H

#include "agent/chat/state/chat.h"
#include "lib/buf.h"

/* Replaces the list with that of a todo_write call, and appends what the model is told. */
int todos_write(struct chat *chat, const json_t *arguments, struct buf *output, struct error *err);

/* A new reference to the list, which may be empty. */
json_t *todos_read(struct chat *chat);

#endif
