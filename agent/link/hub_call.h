/*
 * One tool call through the hub, under a turn's ticket. It is the chat's only way to do anything.
 *
 * No callback runs inside gate_start() or after gate_cancel(), which withdraws a held call. The
 * call dies when `done` is entered.
 */
#ifndef AGENT_LINK_HUB_CALL_H
#define AGENT_LINK_HUB_CALL_H

#include "agent/agent.h"
#include "lib/format/json.h"
#include "protocol/mode.h"

struct gate_call;

struct gate_request {
	const char *ticket;
	enum call_mode mode;
	bool read_only;
	const char *tool;
	const json_t *arguments;
};

struct gate_ending {
	const json_t *result; /* NULL after a failure */
	struct error err;
	bool unanswered; /* the operator was asked, and did not answer in time */
	bool hub_lost;   /* no later call under this ticket can succeed */
};

struct gate_handlers {
	void (*held)(json_t *approval, void *arg);
	void (*done)(const struct gate_ending *ending, void *arg);
};

struct gate_call *gate_start(struct agent *agent, const struct gate_request *request,
    const struct gate_handlers *handlers, void *arg);

/* Harmless on NULL. */
void gate_cancel(struct gate_call *call);

#endif
