/*
 * A call that a client's hook has started. Several may stand or fall together, and the client has
 * yet to act on them. So each pauses, and tells its listener, before it asks and once it is
 * cleared: allowed or approved, on record as pending, and checked by the agent. That listener must
 * end no other call.
 */
#ifndef HUB_GATE_CLIENT_CALL_H
#define HUB_GATE_CLIENT_CALL_H

#include "hub/gate/call.h"

enum call_phase {
	PHASE_BUSY, /* the listener will hear more */
	PHASE_WILL_ASK,
	PHASE_HELD,
	PHASE_CLEARED,
	PHASE_RUNNING,
	PHASE_COUNT,
};

enum call_phase call_phase(const struct call *call);

/* Whether the agent has it now, to run it contained. */
bool call_runs_contained(const struct call *call);

/* The id of its audit entry. */
long long call_id(const struct call *call);

/* For a paused one: it asks, or else is judged and checked again. The listener may run in here. */
void call_resume(struct call *call);

/* Its hook has been told to come back for the answer; and a retry, from that session, has come. */
void call_leave_unattended(struct call *call);
void call_attend(struct call *call, const char *session);

/* From now on the agent runs the command on that channel, once it is resumed. NULL takes it back.
 */
void call_set_channel(struct call *call, const char *channel);

/* These end it without telling the listener. The first two are for a cleared one. */
void call_hand_over(struct call *call);
void call_end_unwrapped(struct call *call, json_t *exit_code); /* it ran without its ticket */
void call_let_run(struct call *call); /* its command goes on, with an unknown outcome */

#endif
