/* From a request to its handler, once its origin, caller, role and size have been checked. */
#ifndef HUB_HTTP_ROUTER_H
#define HUB_HTTP_ROUTER_H

#include "hub/auth/caller.h"
#include "lib/http/server.h"

#define ROUTE_MAX_PARAMS 3

/* Borrowed until the handler returns. `http` lives until it is answered (lib/http/server.h). */
struct exchange {
	struct hub *hub;
	struct http_request *http;
	const struct route *route;
	struct caller who;
	char *params[ROUTE_MAX_PARAMS]; /* the path's {segments}, decoded, in order */
	json_t *body;                   /* an object, unless the route has `raw_body` */
};

/* Tables end with { 0 }. */
struct route {
	const char *method;
	const char *path;
	enum role role;
	size_t max_body;
	/* After 0 it has answered, or will. After -1 the router answers with `err`. */
	int (*handle)(const struct exchange *exchange, struct error *err);
	const char *summary; /* NULL leaves it out of the OpenAPI document */
	void *arg;           /* for a handler that serves several routes */
	bool raw_body;
	bool takes_tickets;  /* its parameters are a workspace and a tool */
	const char *backend; /* the name of the one whose path this is; it takes every method */
};

/* The handlers of the two listeners; `hub` is the struct hub. */
void router_accept_local(struct http_request *request, void *hub);
void router_accept_remote(struct http_request *request, void *hub);

/* Whether one of the tables, which end with NULL, has a route there. */
bool router_has_path(const struct route *const *tables, const char *path);

/*
 * For a handler to return. These answer 200 with the value, or {NAME: list}; for NULL they fail.
 * The operator is told of a change, such as an answer or a revocation, once it is on the disk.
 */
int exchange_reply(const struct exchange *exchange, json_t *value_take);
int exchange_reply_list(const struct exchange *exchange, const char *name, json_t *list_take);

/* Answers 200 {status}. */
int exchange_reply_status(const struct exchange *exchange, const char *status);

/* Leaves `value` alone if the query has no such parameter. */
int exchange_query_number(const struct exchange *exchange, const char *name, double min, double max,
    double *value, struct error *err);

#endif
