/* GET /api/audit. */
#include "hub/api/routes.h"
#include "hub/audit/log.h"

#define DEFAULT_LIMIT 100
#define MAX_LIMIT 1000
#define MAX_ID 9e15

static const char *
query_text(const struct exchange *exchange, const char *name)
{
	const char *value = http_query(exchange->http, name);

	return value != NULL && *value != '\0' ? value : NULL;
}

static int
list_entries(const struct exchange *exchange, struct error *err)
{
	double limit = DEFAULT_LIMIT, before = MAX_ID;

	if (exchange_query_number(exchange, "limit", 1, MAX_LIMIT, &limit, err) == -1 ||
	    exchange_query_number(exchange, "before", 0, MAX_ID, &before, err) == -1)
		return -1;
	struct audit_filter filter = {
		.workspace = query_text(exchange, "workspace"),
		.verdict = query_text(exchange, "verdict"),
		.caller = query_text(exchange, "caller"),
		.tool = query_text(exchange, "tool"),
		.outcome = query_text(exchange, "outcome"),
		.before = (int64_t)before,
		.limit = (int64_t)limit,
	};
	return exchange_reply_list(exchange, "entries", audit_query(exchange->hub, &filter, err));
}

const struct route audit_routes[] = {
	{ "GET", "/api/audit", ROLE_OPERATOR, 0, list_entries,
	    "List recorded calls, newest first." },
	{ 0 },
};
