/* What a workspace adds to the catalog's tools: its skills, and its own MCP servers. */
#ifndef AGENT_CHAT_CALLS_EXTRAS_H
#define AGENT_CHAT_CALLS_EXTRAS_H

#include "agent/chat/chat.h"

struct extras_query;

/* New lists: [{name, description, source, path}]; [{name, state, transport, target, reason}]. */
json_t *extras_skills(struct agent *agent);
json_t *extras_servers(struct agent *agent);

/*
 * Asks the gate for the servers' tools, which also starts those that the policy lets start. Returns
 * NULL if there is no server. `done` gets NULL after a failure, so that none blocks the chat; it
 * never runs inside this function or after extras_cancel(), and the query dies when it is entered.
 */
struct extras_query *extras_list_server_tools(struct chat *chat, const struct authority *authority,
    void (*done)(const json_t *tools, void *arg), void *arg);

/* Harmless on NULL. */
void extras_cancel(struct extras_query *query);

#endif
