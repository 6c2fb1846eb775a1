/* Making, listing and revoking callers' tokens. */
#include "hub/auth/tokens.h"
#include "hub/api/routes.h"
#include "hub/gate/policy_set.h"

/* No error, since a token may be made before its backend is served. */
static json_t *
note_on_backend(const struct hub *hub, const char *backend)
{
	if (backend == NULL || policies_of_backend(hub, backend) != NULL)
		return NULL;
	return json_sprintf(
	    "no backend is named \"%s\", so this token opens nothing yet; `signalbox status` lists them",
	    backend);
}

static void
add_token(const struct exchange *exchange)
{
	json_t *body = exchange->body;
	struct error err;
	char *token = tokens_add(exchange->hub, body, &err);

	exchange_reply(exchange,
	    token != NULL
		? json_build("{s:s, s:s, s:o*}", "name", json_get_text(body, "name"), "token",
		      token, "note", note_on_backend(exchange->hub, json_get_text(body, "backend")))
		: NULL,
	    &err);
	free(token);
}

static void
list_tokens(const struct exchange *exchange)
{
	struct error err;

	exchange_reply_list(exchange, "tokens", tokens_list(exchange->hub, &err), &err);
}

static void
revoke_token(const struct exchange *exchange)
{
	struct error err;

	if (tokens_revoke(exchange->hub, exchange->params[0], &err) == -1)
		http_reply_error(exchange->http, &err);
	else
		exchange_reply_status(exchange, "revoked");
}

const struct route token_routes[] = {
	{ "GET", "/api/tokens", ROLE_OPERATOR, 0, list_tokens, "List callers' tokens." },
	{ "POST", "/api/tokens", ROLE_OPERATOR, KIB(4), add_token,
	    "Make a token, which is shown only now." },
	{ "DELETE", "/api/tokens/{name}", ROLE_OPERATOR, 0, revoke_token, "Revoke a token." },
	{ 0 },
};
