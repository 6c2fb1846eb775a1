/*
 * One request to a workspace's agent, sent at most once. `done` never runs inside forward_start()
 * or after forward_cancel(), and the handle dies as it is entered.
 */
#ifndef HUB_WORKSPACE_AGENT_REQUEST_H
#define HUB_WORKSPACE_AGENT_REQUEST_H

#include "hub/workspace/registry.h"

enum forward_ending {
	FORWARD_ANSWERED,    /* `body` is the agent's answer */
	FORWARD_WRONG_FACTS, /* nothing ran; `body` has the real "facts" */
	FORWARD_FAILED,      /* the agent answered with `error` */
	FORWARD_NOT_SENT,
	FORWARD_UNKNOWN, /* it was sent, and may have run */
};

/* Borrowed for the length of the callback. */
struct forward_reply {
	enum forward_ending ending;
	json_t *body;
	struct error error;
};

struct forward;

/* `route` is one of protocol/link.h. */
struct forward *forward_start(struct hub *hub, const struct workspace *workspace, const char *route,
    json_t *message_take, double timeout_s,
    void (*done)(const struct forward_reply *reply, void *arg), void *arg);

/* To /execute. `progress`, which must not cancel, gets each report; each starts the timeout anew.
 */
struct forward *forward_start_reporting(struct hub *hub, const struct workspace *workspace,
    json_t *message_take, double timeout_s, void (*progress)(json_t *report, void *arg),
    void (*done)(const struct forward_reply *reply, void *arg), void *arg);

/* Returns whether it may have been sent. Harmless on NULL. */
bool forward_cancel(struct forward *forward);

/* What /execute takes. `facts` may be NULL, and reaches only an agent that checks them. */
json_t *forward_message(const struct workspace *workspace, const char *caller, const char *tool,
    json_t *arguments, json_t *facts);

#endif
