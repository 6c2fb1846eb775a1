/* How the proxy has a connection judged. Whoever lies above it supplies this. */
#ifndef AGENT_CONTAIN_NETWORK_GATE_H
#define AGENT_CONTAIN_NETWORK_GATE_H

#include "lib/format/json.h"

/* Borrowed until `ask` returns. */
struct connection_question {
	const char *host;        /* as in protocol/tools/network.h */
	const char *command;     /* that connects */
	const json_t *origin;    /* from the call that started it (protocol/link.h), or NULL */
	void (*held)(void *arg); /* the operator is being asked */
	/* `refusal` is NULL if it may connect. ERR_DENIED: by a rule, or by or for the operator. */
	void (*done)(void *arg, const struct error *refusal);
	void *arg;
};

/* No callback runs inside `ask` or after `cancel`. The handle dies when `done` is entered. */
struct connection_gate {
	void *(*ask)(void *gate_arg, const struct connection_question *question);
	void (*cancel)(void *handle);
};

#endif
