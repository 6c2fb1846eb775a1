/*
 * The gate. Every call, from any edge, takes the same way: access, catalog, policy, approval,
 * audit, execution.
 */
#ifndef HUB_GATE_CALL_H
#define HUB_GATE_CALL_H

#include "hub/gate/validate.h"

/*
 * Returns NULL if the call is not valid; it has then had no verdict, and nothing is recorded. A
 * request identical to a parked call takes that call over.
 */
struct call *call_start(struct hub *hub, const struct call_request *request,
    const struct call_listener *listener, void *arg, struct error *err);

/* The caller has gone. An approval is withdrawn, and the executor cancelled. Harmless on NULL. */
void call_cancel(struct call *call);
void call_cancel_because(struct call *call, const char *cause); /* its row gives that */

/* The approval that the call is waiting for, or NULL. Borrowed. */
const json_t *call_approval(const struct call *call);

/* While it runs: an approval that a connection of its command waits for, or NULL. Borrowed. */
const json_t *call_connection_approval(const struct call *call);

/* The questions about its command's connections outlive that command, for a retry to pick up. */
void call_keep_connections_pending(struct call *call);

/* Lets go of a call that waits for approval, which stays pending. Nothing runs without a retry. */
void call_park(struct call *call);

/* Opens the gate, and sets the hub's `gate`. */
void calls_start(struct hub *hub);
void calls_cancel_all(struct hub *hub);

#endif
