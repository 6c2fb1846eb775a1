/* Reading the bodies of protocol/hooks.h. */
#ifndef HUB_HOOKS_REQUEST_H
#define HUB_HOOKS_REQUEST_H

#include "hub/exec/exec.h"
#include "hub/http/router.h"
#include "lib/secret.h"

/* One use of a client's tool. The pointers are borrowed from the exchange. */
struct use_request {
	struct caller who;
	const char *workspace;
	const json_t *calls;
	bool wraps;
	struct digest key; /* stands for the caller, client, session and key; empty without one */
	struct digest content; /* the same for a retry, whatever its session and key */
};

/* Who calls, if the request is one that this hub takes. It is never the operator. */
int request_read_caller(const struct exchange *exchange, struct caller *who, struct error *err);

/* Fills in `who` and `key` alone. */
int request_read_names(
    const struct exchange *exchange, struct use_request *request, struct error *err);

/* The body of HOOKS_CALLS. No workspace that holds `home` serves it. */
int request_read_use(const struct exchange *exchange, const char *home, struct use_request *request,
    struct error *err);

/* One of its calls, as the gate takes it. */
struct call_request request_call(const struct use_request *request, size_t index);

/* A member that is a ticket or a channel's name, or NULL. */
const char *request_read_hex(const json_t *body, const char *name, struct error *err);

#endif
