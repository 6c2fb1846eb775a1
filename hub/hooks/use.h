/*
 * One use of a client's tool: the calls that it amounts to, which are allowed together or not at
 * all.
 *
 *   WAITING   a hook waits. All cleared: it is answered, and the use ends or is TICKETED
 *   PARKED    nothing would show its question, so the hook was told to come back. A retry makes it
 *             WAITING. It keeps the operator's answer for one more confirm_timeout
 *   TICKETED  its command waits for `signalbox exec`
 *   REDEEMED  that has come. A new question that nothing would show makes it PARKED
 *
 * The gate's listeners only take notes. Each step is taken from a timer, outside the gate.
 */
#ifndef HUB_HOOKS_USE_H
#define HUB_HOOKS_USE_H

#include "hub/hooks/allowed.h"
#include "hub/hooks/request.h"

enum use_state {
	USE_WAITING,
	USE_PARKED,
	USE_TICKETED,
	USE_REDEEMED,
};

struct hooks {
	TAILQ_HEAD(, use) uses; /* the oldest first */
	struct allowed_uses allowed;
	struct subscription *subscription;
	char *home; /* the real path */
};

struct use_call {
	struct use *use;
	struct call *call; /* NULL once it has ended */
	char *subject;     /* its file, or else its tool */
};

struct use {
	TAILQ_ENTRY(use) link;
	struct hub *hub;
	enum use_state state;
	struct caller who;
	char *workspace;
	struct digest key, content;
	bool is_command, wraps;
	struct use_call *calls;
	size_t count;
	LIST_HEAD(, waiter) waiters; /* the requests to answer */
	struct timer *step, *expiry;
	bool is_stale;  /* some were cleared before a wait for the operator */
	json_t *ending; /* the answer, once a call has ended */
	bool is_declined;

	struct digest command; /* with `wraps` */
	char ticket[HOOKS_TICKET_LENGTH + 1];
	bool was_presented; /* the ticket, in vain */
};

/* Starts the use, or takes up the one that this repeats. After 0 it answers `http`. */
int use_start(struct hub *hub, const struct use_request *request, struct http_request *http,
    struct error *err);

/* The request gets its answer, as events if the use is REDEEMED. */
void use_add_waiter(struct use *use, struct http_request *http);

/* Has it look again at what it waits for. */
void use_wake(struct use *use);

/* Cancels the calls that are left, whose rows give `cause`, and frees it. Nobody may be waiting. */
void use_end(struct use *use, const char *cause);

/* A command that runs is left to it; any other use is left to the gate. */
void use_let_run(struct use *use);

#endif
