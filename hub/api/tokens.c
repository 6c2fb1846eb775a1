/* Making, listing and revoking callers' tokens. */
#include "hub/auth/tokens.h"
#include "hub/api/routes.h"
#include "hub/gate/policy_set.h"

static int
add_token(const struct exchange *exchange, struct error *err)
{
	const char *backend = json_get_text(exchange->body, "backend");
	char *token = tokens_add(exchange->hub, exchange->body, err);

	if (token == NULL)
		return -1;
	json_t *added =
	    json_build("{s:s, s:s}", "name", json_get_text(exchange->body, "name"), "token", token);
	free(token);
	/* No error, since a token may be made before its backend is served. */
	if (backend != NULL && policies_of_backend(exchange->hub, backend) == NULL)
		json_object_set_new(added, "note",
		    json_sprintf(
			"no backend is named \"%s\", so this token opens nothing yet; `signalbox status` lists them",
			backend));
	return exchange_reply(exchange, added);
}

static int
list_tokens(const struct exchange *exchange, struct error *err)
{
	return exchange_reply_list(exchange, "tokens", tokens_list(exchange->hub, err));
}

static int
revoke_token(const struct exchange *exchange, struct error *err)
{
	if (tokens_revoke(exchange->hub, exchange->params[0], err) == -1)
		return -1;
	return exchange_reply_status(exchange, "revoked");
}

const struct route token_routes[] = {
	{ "GET", "/api/tokens", ROLE_OPERATOR, 0, list_tokens, "List callers' tokens." },
	{ "POST", "/api/tokens", ROLE_OPERATOR, KIB(4), add_token,
	    "Make a token, which is shown only now." },
	{ "DELETE", "/api/tokens/{name}", ROLE_OPERATOR, 0, revoke_token, "Revoke a token." },
	{ 0 },
};
