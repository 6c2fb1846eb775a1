/*
 * Tickets: how a workspace's chat calls tools as the caller whose message it is working on.
 *
 * A ticket is a bearer token, good only for tool calls in that workspace, and only until the agent
 * that got it gives it back or goes away. They are kept in memory, so a restart voids them all.
 */
#ifndef HUB_AUTH_TICKETS_H
#define HUB_AUTH_TICKETS_H

#include "hub/auth/caller.h"

#define TICKET_PREFIX "sbk_"

/* From now on a ticket ends with its caller's token, and with its holder. */
void tickets_start(struct hub *hub);
void tickets_free(struct hub *hub);

/* A new ticket, to be freed, with the mode of `who`. `holder` is the agent's secret. */
char *tickets_issue(struct hub *hub, const struct caller *who, const char *workspace,
    const char *holder, struct error *err);

/* The agent has taken it. Until then it may be dropped to make room. */
void tickets_confirm(struct hub *hub, const char *text);

void tickets_void(struct hub *hub, const char *text);

/* Who a ticket speaks for, if it is good for that call. Any other request has NULL names. */
int tickets_identify(struct hub *hub, const char *text, const char *workspace, const char *tool,
    struct caller *who, struct error *err);

#endif
