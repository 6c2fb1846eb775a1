/*
 * The calls that the hub makes in a caller's name: a server's start, a connection. All who need the
 * same one at the same time share it, so that the operator is asked once.
 */
#ifndef HUB_EXEC_SHARED_CALL_H
#define HUB_EXEC_SHARED_CALL_H

#include "hub/exec/exec.h"

/* Neither runs inside shared_wait_new(). `held` must not end any wait. */
struct shared_listener {
	void (*held)(const json_t *approval, void *arg);
	/* `arguments` are the call's. The wait is dead by then. */
	void (*done)(const json_t *arguments, const struct call_reply *reply, void *arg);
};

/* The request is `by_hub`, and names its workspace. Returns NULL if the gate would not take it. */
struct shared_wait *shared_wait_new(struct hub *hub, const struct call_request *request,
    const struct shared_listener *listener, void *arg, struct error *err);

/* The approval that it waits for, or NULL. Borrowed. */
const json_t *shared_wait_approval(const struct shared_wait *wait);

/* Stops waiting. With `keep_asking`, an approval stays pending for the next identical call. */
void shared_wait_end(struct shared_wait *wait, bool keep_asking);

#endif
