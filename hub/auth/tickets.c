#include "hub/auth/tickets.h"

#include <string.h>

#include "lib/http/url.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/chat.h"
#include "protocol/tools/catalog.h"

#define MAX_TICKETS 8192

struct ticket {
	struct ticket *next; /* from the newest to the oldest */
	struct digest digest;
	struct identity who;
	char *workspace, *holder; /* the secret of the agent that got it */
	bool confirmed;
};

static const struct {
	const char *name;
	int strictness;
} modes[] = {
	[MODE_BYPASS] = { "bypass", 0 },
	[MODE_AUTO] = { "auto", 1 },
	[MODE_MANUAL] = { "manual", 2 },
};

const char *
tickets_mode_name(enum call_mode mode)
{
	return modes[mode].name;
}

bool
tickets_mode_from_name(const char *name, enum call_mode *mode)
{
	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		if (text_equal(name, modes[i].name)) {
			*mode = (enum call_mode)i;
			return true;
		}
	}
	return false;
}

static void
drop(struct ticket **link)
{
	struct ticket *ticket = *link;

	*link = ticket->next;
	free(ticket->workspace);
	free(ticket->holder);
	free(ticket);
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
holder_is_gone(struct hub *hub, const struct ticket *ticket)
{
	const struct workspace *workspace = registry_find(hub->registry, ticket->workspace);

	return workspace == NULL || !secret_equal(workspace->secret, ticket->holder);
}

static bool
make_room(struct hub *hub)
{
	struct ticket **link = &hub->tickets, **oldest_unconfirmed = NULL;
	size_t count = 0;

	while (*link != NULL) {
		if (holder_is_gone(hub, *link)) {
			drop(link);
			continue;
		}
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
tickets_issue(struct hub *hub, const struct identity *who, const struct workspace *workspace,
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
		.workspace = xstrdup(workspace->name),
		.holder = xstrdup(workspace->secret),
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

void
tickets_void_callers(struct hub *hub, const char *caller)
{
	for (struct ticket **link = &hub->tickets; *link != NULL;)
		if (text_equal((*link)->who.name, caller))
			drop(link);
		else
			link = &(*link)->next;
}

void
tickets_free(struct hub *hub)
{
	while (hub->tickets != NULL)
		drop(&hub->tickets);
}

/* Only the plain spelling of the path is taken. A chat cannot delegate, so delegation cannot loop.
 */
static bool
is_good_for(const struct ticket *ticket, const struct http_request *request)
{
	char *name = url_encode(ticket->workspace),
	     *prefix = xasprintf("/api/workspaces/%s/tools/", name);
	const char *path = http_path(request);
	const struct tool *tool =
	    text_starts_with(path, prefix) ? catalog_find(path + strlen(prefix)) : NULL;

	free(prefix);
	free(name);
	return tool != NULL && (tool->traits & TOOL_NO_WORKSPACE) == 0 &&
	    !text_equal(tool->name, CHAT_TOOL);
}

int
tickets_identify(
    struct hub *hub, const struct http_request *request, struct identity *who, struct error *err)
{
	const struct ticket *ticket = *find(hub, http_bearer(request));
	enum call_mode asked;

	if (ticket == NULL || holder_is_gone(hub, ticket))
		return error_set(err, ERR_UNAUTHORIZED, "this ticket's turn has ended");
	if (!is_good_for(ticket, request))
		return error_set(err, ERR_FORBIDDEN,
		    "a chat's ticket is good only for the tools of its own workspace");
	*who = ticket->who;
	if (tickets_mode_from_name(http_header(request, CHAT_MODE_HEADER), &asked) &&
	    modes[asked].strictness > modes[who->mode].strictness)
		who->mode = asked;
	who->read_only |= http_header(request, CHAT_READ_ONLY_HEADER) != NULL;
	return 0;
}

/* To know a ticket is proof enough to void it. */
static void
take_back(const struct exchange *exchange)
{
	tickets_void(exchange->hub, json_get_text(exchange->body, "ticket"));
	exchange_reply_status(exchange, "ok");
}

const struct route ticket_routes[] = {
	{ "POST", CHAT_TICKET_RETURN_ROUTE, ROLE_AGENT, KIB(4), take_back,
	    "Give back a chat's ticket; for agents." },
	{ 0 },
};
