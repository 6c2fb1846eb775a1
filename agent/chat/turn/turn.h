/*
 * A turn: from a message to its `done`. Messages that steer it join it between steps, and the
 * rounds of a goal are one turn.
 *
 *   read a message → step → … → the model has finished → (judge the goal) → snapshot → done
 *        ↑             │                 │                       │
 *        └─────────────┴─────────────────┴───────────────────────┘
 */
#ifndef AGENT_CHAT_TURN_TURN_H
#define AGENT_CHAT_TURN_TURN_H

#include "agent/chat/state/chat.h"

struct turn;

/* Sets chat->turn, unless it fails at once and answers the message. */
void turn_start(struct chat *chat, struct message *take);

/* Ends it as stopped, soon. */
void turn_stop(struct turn *turn);

/* Drops it without an answer, as a crash would. Harmless on NULL. */
void turn_free(struct turn *turn);

/* From now on the turn may do only what this message may do too. `note` is told to the model. */
void turn_join(struct turn *turn, struct message *message, const char *note);

#endif
