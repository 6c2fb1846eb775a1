/*
 * A client's request to a backend of the other MCP family, made through the hub's own session with
 * it. Lists, calls, reads and progress carry over; what needs the backend to reach back does not.
 */
#ifndef HUB_PROXY_VERSION_BRIDGE_H
#define HUB_PROXY_VERSION_BRIDGE_H

#include "hub/mcp/reply.h"
#include "hub/proxy/backend.h"

/* Borrowed until the bridge is freed. */
struct bridge_request {
	struct hub *hub;
	struct backend *backend;
	struct mcp_reply *reply;
	json_t *message; /* NULL for a GET or a DELETE */
	json_t *refusal; /* the JSON-RPC error that the message deserves, or NULL */
	bool stateless;  /* the client's family */
	double timeout_s;
};

/*
 * `done` runs once, later, unless the bridge is freed first, and may free it. It gets an
 * error; or a status and perhaps a response; or status 0 if there was no need to translate.
 */
struct bridge *bridge_start(const struct bridge_request *request,
    void (*done)(json_t *response_take, int status, const struct error *err, void *arg), void *arg);

/* Harmless on NULL. */
void bridge_free(struct bridge *bridge);

#endif
