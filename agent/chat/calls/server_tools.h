/* Listing the tools of a workspace's own MCP servers, for a chat. */
#ifndef AGENT_CHAT_CALLS_SERVER_TOOLS_H
#define AGENT_CHAT_CALLS_SERVER_TOOLS_H

#include "agent/chat/state/chat.h"

struct server_tools_query;

/*
 * Asks the gate for the servers' tools, which also starts those that the policy lets start. Returns
 * NULL if there is no server. `done` gets NULL after a failure, so that none blocks the chat; it
 * never runs inside this function or after server_tools_cancel(), and the query is freed when it is
 * entered.
 */
struct server_tools_query *server_tools_list(struct chat *chat, const struct authority *authority,
    void (*done)(const json_t *tools, void *arg), void *arg);

/* Harmless on NULL. */
void server_tools_cancel(struct server_tools_query *query);

#endif
