/*
 * Carrying out the calls of one answer, one after another, until the person steers the turn.
 *
 * The task tool runs a subagent: a conversation of its own, of which only the answer comes back.
 * It has the turn's ticket, is narrowed by its parent's profiles too, and cannot start another. It
 * runs a step_loop, so that module and this one call each other.
 *
 * `done` never runs inside batch_start() or after batch_cancel(), and the batch is freed when it is
 * entered. A call that fails is a result for the model; `err` is set only if the turn must end.
 */
#ifndef AGENT_CHAT_TURN_BATCH_H
#define AGENT_CHAT_TURN_BATCH_H

#include "agent/chat/prompt/conversation.h"
#include "agent/models/model.h"
#include "lib/secret.h"

#define REPEATS_TO_WARN 3
#define REPEATS_TO_STOP 5
#define LONGEST_CYCLE 3

/* Shows a model that goes round in circles, with one call or a few. Start from { 0 }. */
struct recent_calls {
	struct digest digests[REPEATS_TO_STOP * LONGEST_CYCLE]; /* the latest first */
	size_t count;
};

/* `list` is as in agent/chat/calls/reply.h. `recent` and `model` must outlast the batch. */
struct batch *batch_start(struct conversation *conv, json_t *list, struct recent_calls *recent,
    const struct model *model, void (*done)(const struct error *err, void *arg), void *arg);

/* See step_loop_narrow(). */
void batch_narrow(struct batch *batch, json_t *profile);

/* Harmless on NULL. */
void batch_cancel(struct batch *batch);

#endif
