/*
 * One request's way to a backend, and the reply's way back. It is passed on whole; only if the
 * backend turns out to be of the other MCP family is it translated instead.
 */
#ifndef HUB_PROXY_UPSTREAM_H
#define HUB_PROXY_UPSTREAM_H

#include "hub/mcp/tools_call.h"
#include "hub/proxy/backend.h"

struct passage;

/* Borrowed for the length of the callback, but for `response`. */
struct passage_ending {
	int status;
	json_t *response_take;     /* NULL if there is none, or it has been streamed, or: */
	const struct error *error; /* if not NULL, the backend gave no answer */
	bool sent, answered;
};

/* Copies what it needs of the request. `request->message` is NULL for a GET or a DELETE. */
struct passage *passage_new(const struct mcp_message *request);

/* `done` runs once, later, unless the passage is freed first. It may free the passage. */
void passage_start(struct passage *passage,
    void (*done)(const struct passage_ending *ending, void *arg), void *arg);

/* Returns whether anything may have been sent. Harmless on NULL. */
bool passage_free(struct passage *passage);

#endif
