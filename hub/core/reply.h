/* How a call ends. An agent, an executor and the gate each report to the next in these terms. */
#ifndef HUB_CORE_REPLY_H
#define HUB_CORE_REPLY_H

#include "lib/format/json.h"

/* As the audit log names them. What is still open after a crash is closed at the next start. */
enum outcome {
	OUTCOME_NOT_SENT,
	OUTCOME_DONE,    /* it was answered, with a result or with an error */
	OUTCOME_UNKNOWN, /* it was sent, and may have run */
	OUTCOME_PENDING, /* open, and nothing has been sent yet */
	OUTCOME_RUNNING, /* open */
};

const char *outcome_name(enum outcome outcome);

/* Borrowed for the length of a callback. */
struct call_reply {
	enum outcome outcome;
	const struct error *error; /* NULL if it succeeded */
	json_t *result;
	/* To the gate: nothing ran, as the verdict may be out of date. */
	bool judge_again;
	json_t *facts; /* the real ones (protocol/facts.h), if that is why */
	/* To an executor: of the file that a preview was made from (protocol/link.h), or NULL. */
	const char *version;
	/* From the gate: it was denied because its approval expired, or by the operator's answer.
	 */
	bool unanswered, declined;
};

/*
 * None runs inside the function that starts the call, or after a cancel. `done` runs at most once,
 * and the handle dies as it is entered. The others are optional, may run again, and must not end
 * the call.
 */
struct call_listener {
	void (*done)(const struct call_reply *reply, void *arg);
	void (*held)(const json_t *approval, void *arg); /* it waits for the operator */
	void (*progress)(json_t *report, void *arg); /* the params of MCP's progress notification */
	void (*sending)(void *arg); /* it is allowed and on record, and goes to its executor now */
	/* It runs, and a connection of its command waits for the operator; NULL once none does. */
	void (*connection_held)(const json_t *approval, void *arg);
	void (*paused)(void *arg); /* needed for a client's call: see hub/gate/client_call.h */
};

#endif
