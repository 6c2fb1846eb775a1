/*
 * Passing an action to the agent of the workspace that the path names first, and its answer back.
 * The route's `arg` names the action. It is no tool call, so no policy applies.
 */
#ifndef HUB_API_AGENT_ACTION_H
#define HUB_API_AGENT_ACTION_H

#include "hub/http/router.h"

/*
 * For the handlers of the chat's routes. The agent is told who is asking, and the answer is the
 * bare result. `wait_s` is on top of the call timeout.
 */
int agent_action_as_caller(
    const struct exchange *exchange, json_t *arguments_take, double wait_s, struct error *err);

#endif
