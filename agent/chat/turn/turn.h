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

#include "agent/chat/turn/conversation.h"
#include "lib/secret.h"

enum snapshot_state {
	SNAPSHOT_NONE,
	SNAPSHOT_TAKEN,
	SNAPSHOT_FAILED,
};

struct turn {
	struct chat *chat;
	struct authority authority;
	struct scope scope;
	enum snapshot_state snapshot;
	bool must_end;       /* the failure of a call ends the turn, even from within a subagent */
	json_t *known_files; /* a set: the real paths that it has read, or written whole */

	/* The rest is private. */
	json_t *ids; /* of the messages that it will answer */
	struct run *run;
	struct message *reading;
	struct compose *compose;
	struct goal_judge *judge;
	struct undo_wait *closing;
	bool awaits_answer;
	char *note;   /* for the model, at the next step */
	json_t *work; /* a set: the digests of the calls made so far, with their results */
	bool did_new_work, was_steered; /* in this round */
	int idle_rounds;
	char *reply;
	enum outcome outcome;
	struct error err;
};

/* Sets chat->turn, unless it fails at once and answers the message. */
void turn_start(struct chat *chat, struct message *take);

/* Ends it as stopped, soon. */
void turn_stop(struct turn *turn);

/* Drops it without an answer, as a crash would. Harmless on NULL. */
void turn_free(struct turn *turn);

/* From now on the turn may do only what this message may do too. `note` is told to the model. */
void turn_join(struct turn *turn, struct message *message, const char *note);

/* A call has succeeded; a goal's rounds stall without new ones. */
void turn_note_work(struct turn *turn, const struct digest *call, const char *output);

#endif
