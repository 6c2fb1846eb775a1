/* Deciding whether a goal is met, in a request with no tools and none of the agent's prompt. */
#ifndef AGENT_CHAT_TURN_GOAL_CHECK_H
#define AGENT_CHAT_TURN_GOAL_CHECK_H

#include "agent/chat/prompt/conversation.h"
#include "agent/models/stream.h"

/* A new request for completion_start(). `was_steered`: the person has written during this round. */
json_t *goal_check_request(const struct conversation *conv, bool was_steered) NEVER_NULL;

/*
 * Reads the answer as a new {met, feedback, new_objective}, whose last is "" unless the person
 * seems to have changed course. Fails if there is no clear verdict.
 */
json_t *goal_check_read(
    const struct stream *stream, const struct error *failure, struct error *err);

#endif
