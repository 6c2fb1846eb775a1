/*
 * Deciding whether a goal is met, in a request of its own: no tools, and none of the agent's
 * prompt.
 *
 * `done` never runs inside goal_check_start() or after goal_check_cancel(), and the check is freed
 * when it is entered. It gets a verdict, or an error if there was no clear one.
 */
#ifndef AGENT_CHAT_TURN_GOAL_CHECK_H
#define AGENT_CHAT_TURN_GOAL_CHECK_H

#include "agent/chat/prompt/conversation.h"
#include "agent/models/model.h"

struct goal_check;

struct goal_verdict {
	bool met;
	const char *feedback;
	const char *new_objective; /* if the person has changed course; else NULL */
};

/* `was_steered`: the person has written during this round. */
struct goal_check *goal_check_start(struct conversation *conv, const struct model *model,
    bool was_steered,
    void (*done)(const struct goal_verdict *verdict, const struct error *err, void *arg),
    void *arg);

/* Harmless on NULL. */
void goal_check_cancel(struct goal_check *check);

#endif
