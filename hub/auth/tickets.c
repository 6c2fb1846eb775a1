#include "hub/auth/tickets.h"

#include <string.h>

#include "hub/core/events.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/chat.h"
#include "protocol/tools/catalog.h"

#define MAX_TICKETS 8192

struct ticket {
	struct ticket *next; /* from the newest to the oldest */
	struct digest digest;
	struct caller who;
	char *workspace, *holder; /* the secret of the agent that got it */
	bool confirmed;
};

static void
drop(struct ticket **link)
{
	struct ticket *ticket = *link;

	*link = ticket->next;
	free(ticket->workspace);
	free(ticket->holder);
	free(ticket);
}

static bool
is_voided_by(const struct ticket *ticket, const struct hub_event *event)
{
	if (event->kind == EVENT_CALLER_REVOKED)
		return text_equal(ticket->who.name, event->name);
	return text_equal(ticket->workspace, event->name) &&
	    !secret_equal(ticket->holder, event->secret);
}

static void
on_event(const struct hub_event *event, void *arg)
{
	struct hub *hub = arg;

	for (struct ticket **link = &hub->tickets; *link != NULL;)
		if (is_voided_by(*link, event))
			drop(link);
		else
			link = &(*link)->next;
}

void
tickets_start(struct hub *hub)
{
	events_subscribe(hub,
	    EVENT_CALLER_REVOKED | EVENT_WORKSPACE_REGISTERED | EVENT_WORKSPACE_REMOVED, on_event,
	    hub);
}

void
tickets_free(struct hub *hub)
{
	while (hub->tickets != NULL)
		drop(&hub->tickets);
}

/* The link to the ticket, or the list's last link, which is NULL. */
static struct ticket **
find(struct hub *hub, const char *text)
{
	struct digest digest = secret_digest(text != NULL ? text : "");
	struct ticket **link = &hub->tickets;

	while (*link != NULL && strcmp((*link)->digest.text, digest.text) != 0)
		link = &(*link)->next;
	return link;
}

static bool
make_room(struct hub *hub)
{
	struct ticket **link = &hub->tickets, **oldest_unconfirmed = NULL;
	size_t count = 0;

	while (*link != NULL) {
		if (!(*link)->confirmed)
			oldest_unconfirmed = link;
		link = &(*link)->next;
		count++;
	}
	if (count >= MAX_TICKETS && oldest_unconfirmed != NULL)
		drop(oldest_unconfirmed);
	return count < MAX_TICKETS || oldest_unconfirmed != NULL;
}

char *
tickets_issue(struct hub *hub, const struct caller *who, const char *workspace, const char *holder,
    struct error *err)
{
	if (!make_room(hub)) {
		error_set(err, ERR_BUSY,
		    "%d chat messages are waiting for an answer; stop some chats", MAX_TICKETS);
		return NULL;
	}
	struct ticket *ticket = xmalloc(sizeof(*ticket));
	char *text = secret_new(TICKET_PREFIX, 40);

	*ticket = (struct ticket){
		.next = hub->tickets,
		.digest = secret_digest(text),
		.who = *who,
		.workspace = xstrdup(workspace),
		.holder = xstrdup(holder),
	};
	/* A model never acts as the operator, whoever writes to it. */
	ticket->who.role = ROLE_CALLER;
	hub->tickets = ticket;
	return text;
}

void
tickets_confirm(struct hub *hub, const char *text)
{
	struct ticket *ticket = *find(hub, text);

	if (ticket != NULL)
		ticket->confirmed = true;
}

void
tickets_void(struct hub *hub, const char *text)
{
	struct ticket **link = find(hub, text);

	if (*link != NULL)
		drop(link);
}

/* A chat cannot delegate, so delegation cannot loop. */
static bool
is_good_for(const struct ticket *ticket, const char *workspace, const struct tool *tool)
{
	return text_equal(ticket->workspace, workspace) && tool != NULL &&
	    (tool->traits & TOOL_NO_WORKSPACE) == 0 && !text_equal(tool->name, CHAT_TOOL);
}

int
tickets_identify(struct hub *hub, const char *text, const char *workspace, const char *tool,
    struct caller *who, struct error *err)
{
	const struct ticket *ticket = *find(hub, text);

	if (ticket == NULL)
		return error_set(err, ERR_UNAUTHORIZED, "this ticket's turn has ended");
	if (!is_good_for(ticket, workspace, catalog_find(tool)))
		return error_set(err, ERR_FORBIDDEN,
		    "a chat's ticket is good only for the tools of its own workspace");
	*who = ticket->who;
	return 0;
}
