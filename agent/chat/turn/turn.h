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

/* Ends it as failed, soon. */
void turn_fail(struct turn *turn, const struct error *err);

/* Stops it if it works on a goal that the model has not yet read, or on any. Harmless on NULL. */
void turn_stop_goal(struct turn *turn, bool even_if_begun);

/*
 * From now on the chat's turn, and each message that waits, may do only what this mode and this
 * profile allow too. MODE_BYPASS and NULL take nothing away.
 */
void turn_narrow(struct chat *chat, enum call_mode mode, json_t *profile);

/* Drops it without an answer, as a crash would. Harmless on NULL. */
void turn_free(struct turn *turn);

/* From now on the turn may do only what this message may do too. `note` is told to the model. */
void turn_join(struct turn *turn, struct message *message, const char *note);

#endif
