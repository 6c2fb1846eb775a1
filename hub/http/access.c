#include "hub/http/access.h"

#include <string.h>

#include "hub/auth/sessions.h"
#include "hub/auth/tickets.h"
#include "hub/auth/tokens.h"
#include "lib/http/url.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/chat.h"
#include "protocol/token_commands.h"

/* `port` 0 takes any, as a forwarded port keeps the client's Host. */
static bool
is_loopback_origin(const char *scheme, const char *text, int port)
{
	char *whole = xasprintf("%s%s", scheme, text);
	struct error ignored;
	struct url url;
	bool parsed = url_parse(whole, &url, &ignored) == 0;

	free(whole);
	return parsed && url.is_origin && !url.secure && url_is_loopback(&url) &&
	    (port == 0 || url.port == port);
}

int
access_check_origin(const struct hub *hub, const struct http_request *request, struct error *err)
{
	const char *host = http_header(request, "Host");
	const char *origin = http_header(request, "Origin");

	if (host != NULL && !is_loopback_origin("http://", host, 0))
		return error_set(err, ERR_FORBIDDEN,
		    "the Host \"%.100s\" is not this machine; use 127.0.0.1, or the hub's --remote listener with a token",
		    host);
	if (origin != NULL && !is_loopback_origin("", origin, hub->port))
		return error_set(
		    err, ERR_FORBIDDEN, "web pages from \"%.100s\" may not call the hub", origin);
	return 0;
}

static bool
is_command_of_token(const void *hub, ino_t socket)
{
	return token_commands_hold(((const struct hub *)hub)->options->state_dir, socket);
}

static int
identify_without_token(
    const struct hub *hub, struct http_request *request, struct caller *who, struct error *err)
{
	const char *cause = NULL;

	if (!who->on_main_listener)
		cause = "every request on this listener needs a token";
	else if (hub->options->require_token)
		cause = "this hub needs a token (require_token is set)";
	else if (http_header(request, "X-Forwarded-For") != NULL ||
	    http_header(request, "Forwarded") != NULL)
		cause = "a request that came through a proxy needs a token";
	else if (!http_from_own_user(request, is_command_of_token, hub))
		cause =
		    "a process of another user, or one that was started with a token, needs a token";
	if (cause != NULL)
		return error_set(err, ERR_UNAUTHORIZED,
		    "%s: make one with `signalbox token add NAME`, and send it as `Authorization: Bearer TOKEN`, or give the signalbox command its --token-file",
		    cause);
	*who =
	    (struct caller){ .name = CALLER_LOCAL, .role = ROLE_AGENT, .on_main_listener = true };
	return 0;
}

/* The holder may narrow one call with headers, but not widen it. */
static int
identify_by_ticket(struct hub *hub, const struct http_request *request, const char *workspace,
    const char *tool, struct caller *who, struct error *err)
{
	const char *tag = http_header(request, CHAT_TAG_HEADER);
	const char *session = http_header(request, CHAT_SESSION_HEADER);
	enum call_mode asked;

	if (tickets_identify(hub, http_bearer(request), workspace, tool, who, err) == -1)
		return -1;
	if (mode_from_name(http_header(request, CHAT_MODE_HEADER), &asked))
		who->mode = mode_stricter(who->mode, asked);
	who->read_only |= http_header(request, CHAT_READ_ONLY_HEADER) != NULL;
	if (caller_is_plain_name(tag))
		snprintf(who->tag, sizeof(who->tag), "%s", tag);
	if (session != NULL)
		snprintf(who->session, sizeof(who->session), "%s", session);
	return 0;
}

int
access_identify(struct hub *hub, struct http_request *request, bool on_main_listener,
    const char *workspace, const char *tool, struct caller *who, struct error *err)
{
	const char *token = http_bearer(request);

	*who = (struct caller){ .on_main_listener = on_main_listener };
	if (http_header(request, "Authorization") == NULL)
		return identify_without_token(hub, request, who, err);
	if (token == NULL)
		return error_set(
		    err, ERR_UNAUTHORIZED, "the Authorization header must read `Bearer TOKEN`");
	if (secret_equal(token, hub->operator_token) ||
	    (on_main_listener && sessions_know(hub, token)))
		*who = (struct caller){ .name = CALLER_OPERATOR, .role = ROLE_OPERATOR };
	else if ((text_starts_with(token, TICKET_PREFIX)
			 ? identify_by_ticket(hub, request, workspace, tool, who, err)
			 : tokens_identify(hub, token, who, err)) == -1)
		return -1;
	who->has_token = true;
	who->on_main_listener = on_main_listener;
	return 0;
}

int
access_check_role(const struct caller *who, enum role needed, struct error *err)
{
	if (who->backend[0] != '\0')
		return error_set(err, ERR_FORBIDDEN,
		    "this token opens only the path of the backend \"%s\"", who->backend);
	if (needed != ROLE_NOBODY && who->role >= needed)
		return 0;
	if (needed == ROLE_AGENT)
		return error_set(err, ERR_FORBIDDEN,
		    "this token cannot register workspaces; make one with `signalbox token add NAME --agent`");
	return error_set(err, who->has_token ? ERR_FORBIDDEN : ERR_UNAUTHORIZED,
	    "only the operator may do this: use the signalbox command, or send the contents of operator.token in the state folder as the bearer token");
}

int
access_enter_backend(struct caller *who, const char *backend, struct error *err)
{
	if (strcmp(who->backend, backend) == 0)
		who->backend[0] = '\0';
	if (who->via[0] != '\0')
		return error_set(
		    err, ERR_FORBIDDEN, "this token is bound to the backend \"%s\"", who->via);
	snprintf(who->via, sizeof(who->via), "%s", backend);
	return 0;
}
