/*
 * One tool call through the hub, under a turn's ticket. It is the chat's only way to do anything.
 *
 * No callback runs inside hub_call_start() or after hub_call_cancel(), which withdraws a held call.
 * The call dies when `done` is entered.
 */
#ifndef AGENT_LINK_HUB_CALL_H
#define AGENT_LINK_HUB_CALL_H

#include "agent/agent.h"
#include "lib/format/json.h"
#include "protocol/mode.h"

struct hub_call;

struct hub_call_request {
	const char *ticket;
	enum call_mode mode;
	bool read_only;
	const char *tool;
	const json_t *arguments;
	const char *session; /* may be NULL */
	const char *tag;     /* may be NULL; see CHAT_TAG_HEADER */
};

struct hub_call_outcome {
	const json_t *result; /* NULL after a failure */
	struct error err;
	bool unanswered; /* the operator was asked, and did not answer in time */
	bool hub_lost;   /* no later call under this ticket can succeed */
};

struct hub_call_handlers {
	void (*held)(json_t *approval, void *arg); /* also for a connection of its command */
	void (*done)(const struct hub_call_outcome *outcome, void *arg);
	void (*released)(void *arg); /* may be NULL: the last approval is settled, and it runs on */
};

struct hub_call *hub_call_start(struct agent *agent, const struct hub_call_request *request,
    const struct hub_call_handlers *handlers, void *arg);

/* Whether it waits for the operator. False for NULL. */
bool hub_call_is_held(const struct hub_call *call);

/* Harmless on NULL. */
void hub_call_cancel(struct hub_call *call);

#endif
