/*
 * Taking a judged call to its workspace. Most tools are one request to the agent; a search may take
 * several, a server's tool may first need its server started, and a chat is watched to its end.
 */
#ifndef HUB_EXEC_EXEC_H
#define HUB_EXEC_EXEC_H

#include "hub/exec/search.h"
#include "hub/workspace/agent_request.h"

enum delivery_purpose {
	DELIVERY_INSPECT, /* run nothing: check the facts, and fetch a preview */
	DELIVERY_RUN,
};

/*
 * `done` runs once for each start that succeeded, later, and may clear the delivery. An ending of
 * FORWARD_WRONG_FACTS without facts means only that the call is to be judged again.
 */
struct delivery_listener {
	void (*done)(const struct forward_reply *reply, void *arg);
	void (*held)(
	    const json_t *approval, void *arg); /* a server's start waits for the operator */
	void (*progress)(json_t *report, void *arg);
};

/* Part of its call, which sets the first five members and zeroes the rest. */
struct delivery {
	struct hub *hub;
	struct gate_case *subject;
	const struct ruling *ruling;
	const struct delivery_listener *listener;
	void *arg;

	enum delivery_purpose purpose;
	struct forward *forward;
	struct server_run *servers;
	struct chat_tool *chat;
	struct search_filter search;
};

/* If it fails, nothing was sent. */
int delivery_start(struct delivery *delivery, enum delivery_purpose purpose, struct error *err);

/* With `keep_asking`, a server's approval stays pending. Returns whether the call may have run. */
bool delivery_cancel(struct delivery *delivery, bool keep_asking);
void delivery_clear(struct delivery *delivery);

/* The approval that it waits for, or NULL. */
const json_t *delivery_approval(const struct delivery *delivery);

#endif
