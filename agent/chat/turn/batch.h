/*
 * Carrying out the calls of one answer, one after another.
 *
 * `done` never runs inside batch_start() or after batch_cancel(), and the batch is freed when it is
 * entered. A call that fails is a result for the model; `err` is set only if the turn must end.
 */
#ifndef AGENT_CHAT_TURN_BATCH_H
#define AGENT_CHAT_TURN_BATCH_H

#include "agent/chat/prompt/conversation.h"
#include "agent/chat/turn/loop_guard.h"
#include "agent/models/model.h"

struct batch;

/* `list` is as in agent/chat/calls/reply.h. `guard` and `model` must outlast the batch. */
struct batch *batch_start(struct conversation *conv, json_t *list, struct loop_guard *guard,
    const struct model *model, void (*done)(const struct error *err, void *arg), void *arg);

/* Harmless on NULL. */
void batch_cancel(struct batch *batch);

#endif
