/*
 * The server_start calls that the hub makes in a caller's name. All who need the same start at the
 * same time share one call, so that the operator is asked once.
 */
#ifndef HUB_EXEC_SERVER_START_H
#define HUB_EXEC_SERVER_START_H

#include "hub/auth/caller.h"

/* Neither runs inside start_wait_new(). `held` must not end any wait. */
struct start_listener {
	void (*held)(const json_t *approval, void *arg);
	/* `refusal` is NULL if the server was started. The wait is dead by then. */
	void (*done)(const char *name, const struct error *refusal, void *arg);
};

/* `arguments` are server_start's. Returns NULL if the gate would not take the call. */
struct start_wait *start_wait_new(struct hub *hub, const struct caller *who, const char *workspace,
    json_t *arguments, const struct start_listener *listener, void *arg, struct error *err);

/* The approval that it waits for, or NULL. Borrowed. */
const json_t *start_wait_approval(const struct start_wait *wait);

/* Stops waiting. With `keep_asking`, an approval stays pending for the next identical start. */
void start_wait_end(struct start_wait *wait, bool keep_asking);

#endif
