/*
 * Deciding whether a goal is met, in a request of its own: no tools, and none of the agent's
 * prompt.
 *
 * `done` never runs inside goal_judge_start() or after goal_judge_cancel(), and the judge dies when
 * it is entered. It gets a judgement, or an error if there was no clear one.
 */
#ifndef AGENT_CHAT_TURN_GOAL_CHECK_H
#define AGENT_CHAT_TURN_GOAL_CHECK_H

#include "agent/chat/turn/conversation.h"
#include "agent/models/models.h"

struct goal_judge;

struct goal_verdict {
	bool met;
	const char *feedback;
	const char *new_objective; /* if the person has changed course; else NULL */
};

/* `was_steered`: the person has written during this round. */
struct goal_judge *goal_judge_start(struct scope *scope, const struct model *model,
    bool was_steered,
    void (*done)(const struct goal_verdict *judgement, const struct error *err, void *arg),
    void *arg);

/* Harmless on NULL. */
void goal_judge_cancel(struct goal_judge *judge);

#endif
