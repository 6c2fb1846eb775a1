/* Answering a request with what a query of the audit log finds. */
#ifndef HUB_API_AUDIT_H
#define HUB_API_AUDIT_H

#include "hub/audit/query.h"
#include "hub/http/router.h"

struct audit_reply {
	struct hub *hub;
	struct http_request *http;
	struct audit_query *query;
	json_t *(*build)(struct hub *hub, json_t *result); /* a new body; NULL: the result itself */
};

/* Give the reply to a query as its `arg`, with audit_reply_send() as its `done`. */
struct audit_reply *audit_reply_new(const struct exchange *exchange);
audit_query_done audit_reply_send;

/* For the handler to return. Frees the reply and fails if `query` is NULL. */
int audit_reply_await(struct audit_reply *reply, struct audit_query *query);

#endif
