/* POST /api/chat, and the routes below a workspace's chats. */
#ifndef HUB_API_CHAT_H
#define HUB_API_CHAT_H

#include "hub/api/router.h"

#define CHAT_KEEP_ALIVE_S 15

/*
 * Passes an action, with who is asking, to the workspace that the path names first, and answers
 * with its bare result. `wait_s` is on top of the call timeout.
 */
void chat_relay(
    const struct exchange *exchange, const char *action, json_t *arguments_take, double wait_s);

extern const struct route chat_routes[];

#endif
