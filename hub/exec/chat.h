/*
 * workspace_chat, once it has passed the gate. It ends as a forward does
 * (hub/workspace/agent_request.h): `done` never runs inside chat_tool_start() or after
 * chat_tool_cancel(), and the handle dies as it is entered. Cancelling leaves the turn running.
 */
#ifndef HUB_EXEC_CHAT_H
#define HUB_EXEC_CHAT_H

#include "hub/workspace/agent_request.h"

struct chat_tool;

struct chat_tool_listener {
	void (*done)(const struct forward_reply *reply, void *arg);
	void (*progress)(json_t *report, void *arg); /* at most once a second */
};

struct chat_tool *chat_tool_start(struct hub *hub, const struct identity *who,
    const char *workspace, json_t *arguments, const struct chat_tool_listener *listener, void *arg,
    struct error *err);

/* Harmless on NULL. */
void chat_tool_cancel(struct chat_tool *call);

#endif
