/*
 * Passing an action to the agent of the workspace that the path names first, and its answer back.
 * It is no tool call, so no policy applies. `wait_s` is on top of the call timeout.
 */
#ifndef HUB_API_AGENT_ACTION_H
#define HUB_API_AGENT_ACTION_H

#include "hub/http/router.h"

/* For the operator's routes. It answers {result}. */
void agent_action(
    const struct exchange *exchange, const char *action, json_t *arguments_take, double wait_s);

/* The same for a long poll, whose arguments also get the query's `since` and `wait`. */
void agent_action_poll(const struct exchange *exchange, const char *action, json_t *arguments_take);

/* For the chat's routes. The agent is told who is asking, and the answer is the bare result. */
void agent_action_as_caller(
    const struct exchange *exchange, const char *action, json_t *arguments_take, double wait_s);

#endif
