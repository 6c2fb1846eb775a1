/*
 * What carries a session's messages. It only queues events in an inbox, which the client reads on a
 * later turn of the loop, so no transport is ever freed or used from inside its own code.
 */
#ifndef PROTOCOL_MCP_TRANSPORT_H
#define PROTOCOL_MCP_TRANSPORT_H

#include <sys/queue.h>

#include "protocol/mcp/client_options.h"

enum mcp_event_kind {
	MCP_EVENT_MESSAGE,
	MCP_EVENT_ENDED,   /* a notification has been delivered, or a request will get no answer */
	MCP_EVENT_EXPIRED, /* the same, as the server does not know the session: it did not run */
	MCP_EVENT_LOST,    /* the server no longer knows the session of a request that has ended */
	MCP_EVENT_CLOSED,  /* nothing more will come */
};

struct mcp_event {
	STAILQ_ENTRY(mcp_event) link;
	enum mcp_event_kind kind;
	json_t *message;
	json_int_t send_id;
	int status; /* HTTP's, or 0 */
	enum error_code code;
	char *reason;
};

struct mcp_inbox {
	STAILQ_HEAD(, mcp_event) events;
	struct timer *reader; /* started whenever there is an event */
	size_t message_count; /* ever */
};

struct mcp_transport {
	/* Events name the message by `send_id`, which for a request is its id. 0: no events. */
	void (*send)(
	    struct mcp_transport *, json_int_t send_id, json_t *message, const json_t *headers);
	/* Stops waiting for that message's reply. Returns whether it may have been sent. */
	bool (*drop)(struct mcp_transport *, json_int_t send_id);
	/* Optional: opens the stream for the server's own notifications. */
	void (*listen)(struct mcp_transport *, const json_t *headers);
	/* Optional: adds to an error what the server has printed. */
	void (*explain)(struct mcp_transport *, struct error *err);
	void (*free)(struct mcp_transport *);
};

/* `options` and `inbox` must outlive the transport. */
struct mcp_transport *mcp_transport_stdio(
    struct event_base *base, const struct mcp_client_options *options, struct mcp_inbox *inbox);
struct mcp_transport *mcp_transport_http(struct event_base *base,
    const struct mcp_client_options *options, bool legacy, struct mcp_inbox *inbox);

void mcp_inbox_add_message(struct mcp_inbox *inbox, json_t *message);
void mcp_inbox_add(struct mcp_inbox *inbox, enum mcp_event_kind kind, json_int_t send_id,
    int status, const struct error *why);

/* The oldest event, which the caller frees, or NULL. */
struct mcp_event *mcp_inbox_take(struct mcp_inbox *inbox);
void mcp_event_free(struct mcp_event *event);

#endif
