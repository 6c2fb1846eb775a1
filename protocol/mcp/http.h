/*
 * One HTTP exchange with an MCP server: a POST of a message, the GET stream, or a DELETE. It knows
 * nothing of sessions and changes no message. For a session, see client.h. It follows one 307
 * or 308 within the origin, with which many servers send /mcp on to /mcp/.
 *
 * `head`, then `received` or `event` for each part of the reply, then `done`. No callback runs
 * inside mcp_exchange_start() or after mcp_exchange_cancel(), and any may cancel. The exchange dies
 * when `done` is entered. What a callback is given is borrowed.
 */
#ifndef PROTOCOL_MCP_HTTP_H
#define PROTOCOL_MCP_HTTP_H

#include "lib/http/client.h"
#include "lib/http/sse.h"

struct mcp_exchange;

/* Everything is copied, but `message` is shared: leave it unchanged. Only `url` is required. */
struct mcp_exchange_options {
	const char *method; /* default: POST with a message, else GET */
	const char *url;
	const char *bearer;
	const json_t *headers; /* strings by name; Accept defaults to both media types */
	const json_t *message;
	bool use_proxy;   /* obey the proxy variables */
	bool endless;     /* the reply stays open: if it is no event stream, read it by lines */
	bool takes_turns; /* see struct http_options */
	double timeout_s; /* for all of it; 0: none */
	size_t max_bytes; /* of a message; 0: MCP_MESSAGE_MAX_BYTES */

	/* The status and headers have come. */
	void (*head)(const struct http_response *response, void *arg);
	/* Something has come, if only a comment that keeps the stream open. It must not cancel. */
	void (*alive)(void *arg);
	/* Whatever the status. `event_id` is the stream's last, or NULL. */
	void (*received)(json_t *message, const char *event_id, void *arg);
	/* An event that holds no message: an `endpoint`, or an empty one that only sets an id. */
	void (*event)(const struct sse_reader *event, void *arg);
	/* `ending` and `sent` tell how it went. Unless it was an event stream, `body` is whole. */
	void (*done)(const struct http_response *response, void *arg);
	void *arg;
};

struct mcp_exchange *mcp_exchange_start(
    struct http_client *http, const struct mcp_exchange_options *options);

/* See http_fetch_waits(). */
bool mcp_exchange_waits(const struct mcp_exchange *exchange);

/* Returns whether anything may have been sent. Harmless on NULL. */
bool mcp_exchange_cancel(struct mcp_exchange *exchange);

/* Sends a message or a DELETE whose reply is of no interest. The callbacks are not used. */
void mcp_send_and_forget(struct http_client *http, const struct mcp_exchange_options *options);

/*
 * A new object with the headers that must mirror a stateless message. `input_schema`, which may be
 * NULL, is that of the tool called: it says which arguments are repeated as Mcp-Param-*.
 */
json_t *mcp_stateless_headers(const json_t *message, const json_t *input_schema);

#endif
