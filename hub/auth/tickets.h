/*
 * Tickets: how a workspace's chat calls tools as the caller whose message it is working on.
 *
 * A ticket is a bearer token, good only for tool calls in that workspace, and only until the agent
 * that got it gives it back or goes away. They are kept in memory, so a restart voids them all.
 */
#ifndef HUB_AUTH_TICKETS_H
#define HUB_AUTH_TICKETS_H

#include "hub/api/router.h"
#include "hub/workspace/registry.h"

#define TICKET_PREFIX "sbk_"

/* Returns the new ticket, which the caller frees. `who` has the mode that it carries. */
char *tickets_issue(struct hub *hub, const struct identity *who, const struct workspace *workspace,
    struct error *err);

/* The agent has taken it. Until then it may be dropped to make room. */
void tickets_confirm(struct hub *hub, const char *text);

void tickets_void(struct hub *hub, const char *text);
void tickets_void_callers(struct hub *hub, const char *caller);
void tickets_free(struct hub *hub);

/* Who a request with a ticket speaks for; it fails for any request that a ticket is not good for.
 */
int tickets_identify(
    struct hub *hub, const struct http_request *request, struct identity *who, struct error *err);

/* "auto", "manual" or "bypass". */
const char *tickets_mode_name(enum call_mode mode);
bool tickets_mode_from_name(const char *name, enum call_mode *mode);

extern const struct route ticket_routes[];

#endif
