/*
 * One request's way to a backend, and the reply's way back. It is passed on whole; only if the
 * backend turns out to be of the other MCP family is it translated instead.
 */
#ifndef HUB_PROXY_UPSTREAM_H
#define HUB_PROXY_UPSTREAM_H

#include "hub/exec/exec.h"
#include "hub/mcp/message.h"
#include "hub/proxy/backend.h"

/* How many of our proxies the request has passed. */
int upstream_hops(const struct http_request *http);

/* Copies what it needs of the request. `request->message` is NULL for a GET or a DELETE. */
struct upstream *upstream_new(struct backend *backend, const struct mcp_message *request);
void upstream_free(void *arg);

/*
 * `done` runs once, later, unless the upstream is freed first, and may free it. The result is the
 * HTTP `status`, and the `response` if there is one that has not been streamed.
 */
void upstream_start(
    struct upstream *upstream, void (*done)(const struct call_reply *reply, void *arg), void *arg);

/* Starts the struct upstream that is its context. */
extern const struct executor upstream_executor;

#endif
