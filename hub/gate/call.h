/*
 * The gate. Every call, from any edge, takes the same way: access, catalog, policy, approval,
 * audit, forward.
 */
#ifndef HUB_GATE_CALL_H
#define HUB_GATE_CALL_H

#include "hub/auth/access.h"

struct call;

/* Borrowed until call_start() returns. */
struct call_request {
	const struct identity *who;
	const char *tool;
	const char *workspace;   /* that of the route or endpoint; NULL: the arguments name it */
	const json_t *arguments; /* may be NULL */
	bool by_hub;  /* the hub makes it in the caller's name, so the tool may be internal */
	bool foreign; /* it is for the backend `who->via`, and the listener sends it */
};

/* Borrowed for the length of the callback. */
struct call_ending {
	json_t *result; /* NULL if it failed */
	const struct error *error;
	bool unanswered; /* denied because the approval expired */
};

/*
 * Neither runs inside call_start(), nor after call_cancel() or call_park(). `held` may run more
 * than once, and must not end the call; the handle dies when `done` is entered.
 */
struct call_listener {
	void (*held)(const json_t *approval, void *arg);
	void (*done)(const struct call_ending *ending, void *arg);
	/* Optional, and like `held`: the params of a third party's progress notification. */
	void (*progress)(json_t *report, void *arg);
	/* For a foreign call: it is allowed and on record. Send it, and end it with call_report().
	 */
	void (*send)(void *arg);
};

/*
 * Returns NULL if the call is not valid; it has then had no verdict, and nothing is recorded. A
 * request identical to a parked call takes that call over.
 */
struct call *call_start(struct hub *hub, const struct call_request *request,
    const struct call_listener *listener, void *arg, struct error *err);

/* The caller has gone. An approval is withdrawn, and the agent is hung up on. Harmless on NULL. */
void call_cancel(struct call *call);

/* Ends a foreign call without `done`. `outcome` is one of hub/audit/log.h, and `error` may be NULL.
 */
void call_report(struct call *call, const char *outcome, const struct error *error);

/* The approval that the call is waiting for, or NULL. Borrowed. */
const json_t *call_approval(const struct call *call);

/* Lets go of a call that waits for approval, which stays pending. Nothing runs without a retry. */
void call_park(struct call *call);

struct calls *calls_new(void);
void calls_free(struct hub *hub);
size_t calls_count(const struct hub *hub);

/* Ends all that a caller has not yet sent; or what waits for approval, in one workspace or all
 * (NULL).
 */
void calls_withdraw(struct hub *hub, const char *caller, const char *workspace,
    enum error_code code, const char *cause);

#endif
