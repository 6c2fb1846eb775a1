/*
 * A session with an MCP server of either family, over stdio, Streamable HTTP or legacy SSE.
 *
 * It opens at the first request or at mcp_client_open(), and again at the next one after a
 * failure. It tries server/discover, and falls back to initialize. It declares no capabilities:
 * it answers a server's ping, and refuses its other requests. A request is sent again only if the
 * server has refused it for want of a session, so that it cannot have run (see refusal.h).
 *
 * No callback runs inside a function of this file, or after a cancel or free. Any callback may
 * cancel any request or free the client. What a callback is given is borrowed.
 */
#ifndef PROTOCOL_MCP_CLIENT_H
#define PROTOCOL_MCP_CLIENT_H

#include "protocol/mcp/client_options.h"

#define MCP_MAX_PAGES 1000

struct mcp_client;
struct mcp_request;

/* Everything is copied. */
struct mcp_request_options {
	const char *method;
	const json_t *params; /* or NULL. In _meta, the progress token and the revision are ours */
	double timeout_s;     /* progress starts it anew; 0: none */
	const char *gather;   /* a list's member, such as "tools": fetch all pages as one result */
	const json_t *input_schema; /* of the tool called, if known: see mcp_stateless_headers() */

	void (*progress)(json_t *params, void *arg); /* optional */
	/*
	 * The server's whole response, be it a result or an error. Or NULL, and `err` is
	 * ERR_UNREACHABLE (it did not run), ERR_OUTCOME_UNKNOWN, ERR_TIMEOUT or ERR_TOO_LARGE, with
	 * a message that reads well after "the server failed: ". The request is dead by then.
	 */
	void (*done)(json_t *response, const struct error *err, void *arg);
	void *arg;
};

struct mcp_client *mcp_client_new(
    struct event_base *base, const struct mcp_client_options *options);

/* Cancels its requests, and ends the session or the server's processes. Harmless on NULL. */
void mcp_client_free(struct mcp_client *client);

/* Harmless if it is open or opening. */
void mcp_client_open(struct mcp_client *client);

/* Gives up on the session, as after a failure: its requests end, and `closed` follows. */
void mcp_client_close(struct mcp_client *client, const struct error *why);

/* How many messages the server has sent, whether or not anything still waited for them. */
size_t mcp_client_message_count(const struct mcp_client *client);

/* While it is open: the result of initialize or server/discover, else NULL; and its kind. */
json_t *mcp_client_greeting(const struct mcp_client *client);
bool mcp_client_is_stateless(const struct mcp_client *client);
bool mcp_client_is_legacy_sse(const struct mcp_client *client);

/* Adds to the message what a silent server has printed, if anything. */
void mcp_client_explain(struct mcp_client *client, struct error *err);

struct mcp_request *mcp_request_start(
    struct mcp_client *client, const struct mcp_request_options *options);

/* Tells the server to stop. Returns whether it may have been sent. Harmless on NULL. */
bool mcp_request_cancel(struct mcp_request *request);

/* A response's result object (borrowed); or NULL, with the server's error as ERR_FAILED. */
json_t *mcp_response_result(const json_t *response, struct error *err);

#endif
