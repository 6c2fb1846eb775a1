/*
 * A call under way, for the gate's own files.
 *
 *            ┌────────── wrong facts, or approved: judge again ──────────┐
 *            ▼                                                           │
 * start → judge → RECORDING ─┬─ INSPECTING (the agent checks the facts) ─┤
 *                            ├─ HELD ─── (nobody waits: ANSWERED) ───────┤
 *                            ├─ CHECKING → PAUSED ───────────────────────┤
 *                            ├─ RUNNING ─────────────────────────────────┘
 *                            └─ denied
 *
 * A call that awaits its client is CHECKING where another would run, and is also PAUSED before it
 * is HELD: see client_call.h.
 *
 * Every way ends in call_finish(). Nothing leaves RECORDING until the verdict is committed.
 */
#ifndef HUB_GATE_CALL_STATE_H
#define HUB_GATE_CALL_STATE_H

#include "hub/exec/exec.h"
#include "hub/gate/approvals.h"
#include "hub/gate/decision.h"

enum call_state {
	CALL_RECORDING,
	CALL_INSPECTING,
	CALL_HELD,
	CALL_ANSWERED,
	CALL_CHECKING,
	CALL_PAUSED,
	CALL_RUNNING,
};

struct call {
	LIST_ENTRY(call) link;
	LIST_ENTRY(call) parked_link;
	struct hub *hub;
	enum call_state state;
	void (*next)(struct call *call); /* once the verdict is on record */
	struct call_input input;
	struct decision decision;
	json_t *entry, *preview;
	double started_s;
	int corrections;
	bool inspected, approved; /* both for the facts as they are now known */
	bool revoked;             /* while it was with the executor, which may yet hand it back */
	bool is_unattended;       /* a client's call whose hook was told to come back */
	enum answer answer;
	char *denial_reason; /* the operator's, or NULL */

	struct audit_write *write;
	struct approval *approval;
	json_t *joined; /* while it is held without an approval: the card of another call's */
	json_t *connection_approval; /* the last that its listener was told of */
	const struct executor *executor;
	struct execution execution;
	struct timer *timer; /* of a call that has been parked */

	const struct call_listener *listener; /* NULL while it is parked */
	void *arg;
};

/* Decides anew what is to happen to it, which it does once that is on record. */
void call_decide(struct call *call);

/* Commits its entry, and then takes the step in `next`. */
void call_record(struct call *call);

/* Returns whether anything may have been sent. */
bool call_stop_execution(struct call *call, bool keep_asking);

void call_tell_held(const struct call *call, const json_t *approval);

/* Records how it ended, tells its listener, and frees it. */
void call_finish(struct call *call, const struct call_reply *reply);

/* These end it as not sent, tell its listener, and free it. */
void call_fail_unsent(struct call *call, const struct error *err);
void call_refuse(struct call *call, enum error_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);
void call_refuse_by_policy(struct call *call);

/* In held_call.c, as are the next three. Opens an approval for it, or joins another call's. */
void call_ask(struct call *call);

/* The parked call that this input repeats, which is then parked no longer; or NULL. */
struct call *call_take_parked(struct hub *hub, const struct call_input *input);

/* The approval that it joined has ended, as its event says. No listener runs in here. */
void call_leave_joined(struct call *call, const char *change, const char *reason);

/* Whether it waits for an answer, or is about to. */
bool call_is_asking(const struct call *call);

/* In client_call.c. Waits for the hook's edge, with call_ask() in `next` if it is to ask. */
void call_pause(struct call *call);

/* Whose call it is from now on, after a retry. */
void call_set_session(struct call *call, const char *session);

/* In connections.c. Tells the listener if call_connection_approval() has changed. */
void call_follow_connections(struct call *call);

/* In withdraw.c. */
void withdrawals_start(struct hub *hub);

#endif
