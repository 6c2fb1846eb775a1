/* Shared by client.c, which opens and closes the session, and client_request.c, which uses it. */
#ifndef PROTOCOL_MCP_CLIENT_INTERNAL_H
#define PROTOCOL_MCP_CLIENT_INTERNAL_H

#include "protocol/mcp/transport.h"

/*
 * CLOSED → STARTING → PROBING (server/discover) → OPEN
 *              └─────────┴→ INITIALIZING → CONFIRMING (notifications/initialized) → OPEN
 * A failure leads to CLOSED, and a session that the server has forgotten back to STARTING.
 */
enum mcp_state {
	MCP_CLOSED,
	MCP_STARTING,
	MCP_PROBING,
	MCP_INITIALIZING,
	MCP_CONFIRMING,
	MCP_OPEN,
};

struct mcp_client {
	struct event_base *base;
	struct mcp_client_options options; /* its strings and headers are owned */
	enum mcp_state state;
	struct mcp_transport *transport;
	struct mcp_inbox inbox;
	TAILQ_HEAD(, mcp_request) requests;
	json_int_t last_id;

	json_int_t opening_id;    /* of the message that the opening waits for */
	json_int_t opened_id;     /* later ids belong to the present session */
	struct timer *deadline;   /* of the whole opening */
	struct timer *step_timer; /* starts the opening, and gives up on the probe */
	bool probe_unanswered;    /* the probe was given up on, and may be worth another try */
	bool probe_is_last;       /* initialize has been refused */
	bool legacy;
	struct error first_refusal; /* of the POST, while legacy SSE is tried in its place */

	json_t *greeting; /* the result of initialize or server/discover */
	bool stateless;
	struct error *unreported_close;
};

/* Sends a message in the session's revision, adding its _meta and headers. */
void mcp_client_send(struct mcp_client *client, json_int_t send_id, json_t *message_take,
    const json_t *input_schema);

struct mcp_request *mcp_request_find(const struct mcp_client *client, double id);

/* These two end with the owner's callback, if any: touch nothing after them. */
void mcp_request_answered(struct mcp_request *request, json_t *response);
void mcp_request_progressed(struct mcp_request *request, json_t *params);

/* Its `done` runs later, from the loop. */
void mcp_request_fail(struct mcp_request *request, const struct error *why);

/* Makes it wait for the next session, unless it has done so once before. */
bool mcp_request_requeue(struct mcp_request *request);

void mcp_requests_send_waiting(struct mcp_client *client);
void mcp_requests_fail_all(struct mcp_client *client, const struct error *why);
void mcp_requests_cancel_all(struct mcp_client *client);
bool mcp_requests_under_way(const struct mcp_client *client);

#endif
