/* What lib/http/server.c, which keeps connections, shares with lib/http/request.c. */
#ifndef LIB_HTTP_INTERNAL_H
#define LIB_HTTP_INTERNAL_H

#include <event2/keyvalq_struct.h>
#include <stdbool.h>
#include <stddef.h>

#include "lib/budget.h"
#include "lib/http/framing.h"

#define HTTP_IDLE_TIMEOUT_S 60

struct connection {
	struct http_server *server;
	struct bufferevent *socket;
	int fd;
	bool own_user, cut_off;
	size_t arriving_bytes; /* of a request that is not yet whole */
	struct http_framing framing;
	struct budget_share unsent;
	struct http_request *open;
};

struct http_request {
	struct evhttp_request *raw;
	struct connection *connection;
	struct evkeyvalq query;
	bool held;
	size_t bulk_bytes; /* of what is unsent, at most this much is large events */
	struct event *keep_alive;
	void (*hung_up)(void *);
	void *hung_up_arg;
};

/* Keeps a request open after its handler has returned, and watches for a hang-up. */
void http_request_hold(struct http_request *request);
void http_request_free(struct http_request *request);

/* Drops what a struct connection has not sent. It closes later, as if the client had hung up. */
void http_connection_cut_off(void *arg);

#endif
