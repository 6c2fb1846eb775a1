/* Answering approvals, and the grants that "always" leaves. */
#include "hub/gate/approvals.h"
#include "hub/api/routes.h"
#include "hub/gate/grants.h"
#include "lib/text.h"

static int
list_approvals(const struct exchange *exchange, struct error *err UNUSED)
{
	return exchange_reply_list(exchange, "approvals", approvals_list(exchange->hub));
}

static int
read_answer(const json_t *body, enum answer *answer, struct error *err)
{
	const json_t *prefix = json_object_get(body, "prefix");

	for (*answer = ANSWER_ONCE;
	     !text_equal(json_get_text(body, "decision"), answer_name(*answer));)
		if (++*answer == ANSWER_EXPIRED)
			return error_set(err, ERR_BAD_REQUEST,
			    "\"decision\" must be \"once\", \"always\" or \"deny\"");
	if (prefix != NULL && !json_is_null(prefix) &&
	    (*answer != ANSWER_ALWAYS || json_get_text(body, "prefix") == NULL))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"prefix\" is a string, and goes with the decision \"always\"");
	return 0;
}

static int
answer_approval(const struct exchange *exchange, struct error *err)
{
	enum answer answer;

	if (read_answer(exchange->body, &answer, err) == -1)
		return -1;
	json_t *reply = approvals_answer(exchange->hub, exchange->params[0], answer,
	    json_get_text(exchange->body, "prefix"), exchange->who.name, err);

	return reply != NULL ? exchange_reply(exchange, reply) : -1;
}

static int
list_grants(const struct exchange *exchange, struct error *err)
{
	return exchange_reply_list(exchange, "grants", grants_list(exchange->hub, err));
}

static int
revoke_grant(const struct exchange *exchange, struct error *err)
{
	if (grants_revoke(exchange->hub, exchange->params[0], err) == -1)
		return -1;
	return exchange_reply_status(exchange, "revoked");
}

const struct route approval_routes[] = {
	{ "GET", "/api/approvals", ROLE_OPERATOR, 0, list_approvals,
	    "List the pending approvals, oldest first." },
	{ "POST", "/api/approvals/{id}", ROLE_OPERATOR, KIB(128), answer_approval,
	    "Answer an approval: once, always or deny." },
	{ "GET", "/api/grants", ROLE_OPERATOR, 0, list_grants,
	    "List what \"always\" has remembered." },
	{ "DELETE", "/api/grants/{id}", ROLE_OPERATOR, 0, revoke_grant, "Revoke a grant." },
	{ 0 },
};
