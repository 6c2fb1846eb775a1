/*
 * The turns that /undo has yet to go back through, by the numbers of their records. The chat keeps
 * the list, as a turn that changed nothing, or had no room for a snapshot, leaves no record.
 */
#ifndef AGENT_CHAT_STATE_UNDO_TURNS_H
#define AGENT_CHAT_STATE_UNDO_TURNS_H

#include "agent/chat/state/chat.h"

/* Adds a turn, and opens its record. */
void undo_turns_begin(struct chat *chat);

/* 0 if there is none. */
int64_t undo_turns_last(const struct chat *chat);
void undo_turns_drop_last(struct chat *chat);

#endif
