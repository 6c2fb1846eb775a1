/* Answering approvals, and the grants that "always" leaves. */
#include <string.h>

#include "hub/api/routes.h"
#include "hub/gate/approvals.h"
#include "hub/grants/expiry.h"
#include "hub/grants/list.h"
#include "lib/text.h"

static int
list_approvals(const struct exchange *exchange, struct error *err UNUSED)
{
	return exchange_reply_list(exchange, "approvals", approvals_list(exchange->hub));
}

/* NULL if it is left out, which null also means. */
static const json_t *
field_of(const json_t *body, const char *name)
{
	const json_t *value = json_object_get(body, name);

	return json_is_null(value) ? NULL : value;
}

static bool
is_text(const json_t *value)
{
	return json_is_string(value) &&
	    strlen(json_string_value(value)) == json_string_length(value);
}

static bool
is_flag(const json_t *value)
{
	return json_is_boolean(value);
}

static bool
is_duration(const json_t *value)
{
	return json_number_value(value) > 0 && json_number_value(value) <= GRANT_MAX_FOR_S;
}

static bool
is_reason(const json_t *value)
{
	return is_text(value) && json_string_length(value) <= DENIAL_REASON_MAX_BYTES;
}

static const struct {
	const char *name;
	enum answer goes_with;
	bool (*is_valid)(const json_t *value);
	const char *phrase;
} fields[] = {
	{ "prefix", ANSWER_ALWAYS, is_text, "a string" },
	{ "proposed", ANSWER_ALWAYS, is_flag, "true or false" },
	{ "everywhere", ANSWER_ALWAYS, is_flag, "true or false" },
	{ "for", ANSWER_ALWAYS, is_duration,
	    "a number of seconds above 0 and up to 31622400 (366 days)" },
	{ "reason", ANSWER_DENY, is_reason, "a string of up to 2000 bytes without NUL" },
};

static int
read_answer(const json_t *body, struct given_answer *given, struct error *err)
{
	for (given->answer = ANSWER_ONCE;
	     !text_equal(json_get_text(body, "decision"), answer_name(given->answer));)
		if (++given->answer == ANSWER_EXPIRED)
			return error_set(err, ERR_BAD_REQUEST,
			    "\"decision\" must be \"once\", \"always\" or \"deny\"");
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		const json_t *value = field_of(body, fields[i].name);

		if (value != NULL &&
		    (!fields[i].is_valid(value) ||
			(given->answer != fields[i].goes_with && !json_is_false(value))))
			return error_set(err, ERR_BAD_REQUEST,
			    "\"%s\" is %s, and goes with the decision \"%s\"", fields[i].name,
			    fields[i].phrase, answer_name(fields[i].goes_with));
	}
	given->terms = (struct grant_terms){ json_get_text(body, "prefix"),
		json_get_bool(body, "proposed", false), json_get_bool(body, "everywhere", false),
		json_number_value(field_of(body, "for")) };
	if (given->terms.prefix != NULL && given->terms.proposed)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"prefix\" and \"proposed\" are two ways to answer \"always\"; send one of them");
	if (!text_is_blank(json_get_or_empty(body, "reason")))
		given->reason = json_get_text(body, "reason");
	return 0;
}

static int
answer_approval(const struct exchange *exchange, struct error *err)
{
	struct given_answer given = { .by = exchange->who.name };

	if (read_answer(exchange->body, &given, err) == -1)
		return -1;
	json_t *reply = approvals_answer(exchange->hub, exchange->params[0], &given, err);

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
