/* GET /api/audit. */
#include "hub/api/audit.h"

#include "hub/api/routes.h"

#define DEFAULT_LIMIT 100
#define MAX_LIMIT 1000
#define MAX_ID 9e15

struct audit_reply *
audit_reply_new(const struct exchange *exchange)
{
	struct audit_reply *reply = xmalloc(sizeof(*reply));

	*reply = (struct audit_reply){ exchange->hub, exchange->http };
	return reply;
}

void
audit_reply_send(json_t *result, const struct error *err, void *arg)
{
	struct audit_reply *reply = arg;

	if (err != NULL)
		http_reply_error(reply->http, err);
	else
		http_reply_json(reply->http, 200,
		    reply->build != NULL ? reply->build(reply->hub, result) : json_incref(result));
	free(reply);
}

static void
on_hangup(void *arg)
{
	struct audit_reply *reply = arg;

	audit_query_cancel(reply->query);
	free(reply);
}

int
audit_reply_await(struct audit_reply *reply, struct audit_query *query)
{
	if (query == NULL) {
		free(reply);
		return -1;
	}
	reply->query = query;
	http_on_hangup(reply->http, on_hangup, reply);
	return 0;
}

static json_t *
filter_of(const struct exchange *exchange)
{
	static const char *const names[] = { "workspace", "verdict", "caller", "client", "session",
		"tool", "outcome" };
	json_t *filter = json_object();

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *value = http_query(exchange->http, names[i]);

		if (value != NULL && *value != '\0')
			json_object_set_new(filter, names[i], json_text(value));
	}
	return filter;
}

static int
list_entries(const struct exchange *exchange, struct error *err)
{
	double limit = DEFAULT_LIMIT, before = MAX_ID;

	if (exchange_query_number(exchange, "limit", 1, MAX_LIMIT, &limit, err) == -1 ||
	    exchange_query_number(exchange, "before", 0, MAX_ID, &before, err) == -1)
		return -1;
	struct audit_reply *reply = audit_reply_new(exchange);

	return audit_reply_await(reply,
	    audit_query_entries(exchange->hub, filter_of(exchange), (int64_t)before, (int64_t)limit,
		audit_reply_send, reply, err));
}

const struct route audit_routes[] = {
	{ "GET", "/api/audit", ROLE_OPERATOR, 0, list_entries,
	    "List recorded calls, newest first." },
	{ 0 },
};
