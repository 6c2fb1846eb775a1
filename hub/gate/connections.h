/* The connections of contained commands, each of which is a call in its caller's name. */
#ifndef HUB_GATE_CONNECTIONS_H
#define HUB_GATE_CONNECTIONS_H

#include "hub/auth/origin.h"
#include "hub/core/reply.h"

/* Borrowed until connection_ask() returns. */
struct connection_request {
	const struct origin *origin;
	const char *workspace;
	json_t *host, *command;
};

/* The listener has `done` and `held`. Returns NULL if the gate would not take the call. */
struct connection *connection_ask(struct hub *hub, const struct connection_request *request,
    const struct call_listener *listener, void *arg, struct error *err);

/* The question is withdrawn, unless another connection shares it. */
void connection_cancel(struct connection *connection);

#endif
