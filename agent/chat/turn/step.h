/*
 * A model at work in a scope, one step at a time. A step gets the model ready, compacts if need be,
 * asks, and carries out the calls of the answer.
 *
 * `stepped` runs once for each run_step(), never inside it or after run_free(), and may call
 * either. It gets a reply if the model has finished, an error if it cannot go on, and else neither.
 */
#ifndef AGENT_CHAT_TURN_STEP_H
#define AGENT_CHAT_TURN_STEP_H

#include "agent/chat/turn/conversation.h"
#include "agent/models/models.h"

struct run;

typedef void run_stepped(const char *reply, const struct error *err, void *arg);

/* `role` gives the prompt, and any of model, effort, temperature, top_p and steps. */
struct run *run_new(struct scope *scope, json_t *role, run_stepped *stepped, void *arg);

/* Records what was under way as stopped. Harmless on NULL. */
void run_free(struct run *run);

void run_step(struct run *run);

/* In its next step, the run makes this call (agent/chat/turn/reply.h) without asking the model. */
void run_impose(struct run *run, json_t *call_take);

/* A new message starts the count of steps and repeats afresh. */
void run_note_message(struct run *run);

/* NULL until a step has got it ready. */
const struct model *run_model(const struct run *run);

#endif
