/* Passing an operator's action to an agent, and its answer back. It is no tool call: no policy
 * applies. */
#ifndef HUB_API_AGENT_ACTION_H
#define HUB_API_AGENT_ACTION_H

#include "hub/api/router.h"

/* The workspace is the path's first parameter. `wait_s` is on top of the call timeout. */
void relay_action(
    const struct exchange *exchange, const char *action, json_t *arguments_take, double wait_s);

/* The same for a long poll, whose arguments also get the query's `since` and `wait`. */
void relay_poll(const struct exchange *exchange, const char *action, json_t *arguments_take);

#endif
