/* The tools that a model is offered: the catalog's, trimmed, and two that are the chat's own. */
#ifndef AGENT_CHAT_CALLS_TOOLSET_H
#define AGENT_CHAT_CALLS_TOOLSET_H

#include "agent/chat/prompt/conversation.h"
#include "protocol/tools/catalog.h"

/*
 * A new `tools` list for a request, in an order that never changes. `server_tools` is the result
 * of workspace_tools, or NULL.
 */
json_t *toolset_offer(const struct conversation *conv, const json_t *server_tools);

/* The name of an entry of that list. */
const char *toolset_name_at(const json_t *tools, size_t index);

/* Whether a chat may call it at all: not those that reach beyond its workspace. */
bool toolset_takes(const struct tool *tool);

#endif
