/* GET /api/audit. */
#include "hub/api/routes.h"
#include "hub/audit/query.h"

#define DEFAULT_LIMIT 100
#define MAX_LIMIT 1000
#define MAX_ID 9e15

static const char *
query_text(const struct exchange *exchange, const char *name)
{
	const char *value = http_query(exchange->http, name);

	return value != NULL && *value != '\0' ? value : NULL;
}

static void
list_entries(const struct exchange *exchange)
{
	double limit = DEFAULT_LIMIT, before = MAX_ID;
	json_t *entries = NULL;
	struct error err;

	if (exchange_query_number(exchange, "limit", 1, MAX_LIMIT, &limit, &err) == 0 &&
	    exchange_query_number(exchange, "before", 0, MAX_ID, &before, &err) == 0)
		entries = audit_query(exchange->hub,
		    &(struct audit_filter){
			.workspace = query_text(exchange, "workspace"),
			.verdict = query_text(exchange, "verdict"),
			.caller = query_text(exchange, "caller"),
			.tool = query_text(exchange, "tool"),
			.outcome = query_text(exchange, "outcome"),
			.before = (int64_t)before,
			.limit = (int64_t)limit,
		    },
		    &err);
	exchange_reply_list(exchange, "entries", entries, &err);
}

const struct route audit_routes[] = {
	{ "GET", "/api/audit", ROLE_OPERATOR, 0, list_entries,
	    "List recorded calls, newest first." },
	{ 0 },
};
