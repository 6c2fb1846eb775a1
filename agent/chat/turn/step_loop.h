/*
 * The loop of requests and tool calls in a conversation, one step at a time. A step gets the model
 * ready, compacts if need be, asks, and carries out the calls of the answer.
 *
 * `stepped` runs once for each step_loop_next(), never inside it or after step_loop_free(), and may
 * call either. It gets a reply if the model has finished, an error if it cannot go on, and else
 * neither.
 */
#ifndef AGENT_CHAT_TURN_STEP_LOOP_H
#define AGENT_CHAT_TURN_STEP_LOOP_H

#include "agent/chat/prompt/conversation.h"
#include "agent/models/model.h"

struct step_loop;

typedef void step_done(const char *reply, const struct error *err, void *arg);

/* `profile` gives the prompt, and any of model, effort, temperature, top_p and steps. */
struct step_loop *step_loop_new(
    struct conversation *conv, json_t *profile, step_done *stepped, void *arg);

/* Records what was under way as stopped. Harmless on NULL. */
void step_loop_free(struct step_loop *loop);

void step_loop_next(struct step_loop *loop);

/* The next step makes this call (agent/chat/calls/reply.h) without asking the model. */
void step_loop_force_call(struct step_loop *loop, json_t *call_take);

/* Limits every call that has not begun to run, a subagent's too, by one more profile. */
void step_loop_narrow(struct step_loop *loop, json_t *profile);

/* A new message starts the count of steps and repeats afresh. */
void step_loop_reset_limits(struct step_loop *loop);

/* NULL until a step has got it ready. */
const struct model *step_loop_model(const struct step_loop *loop);

#endif
