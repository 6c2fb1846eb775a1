/* What lib/http/server.c, which keeps connections, shares with lib/http/request.c. */
#ifndef LIB_HTTP_INTERNAL_H
#define LIB_HTTP_INTERNAL_H

#include <event2/keyvalq_struct.h>

#include "lib/http/server.h"

struct connection {
	struct http_server *server;
	struct bufferevent *socket;
	int fd;
	bool own_user;
	size_t arriving_bytes; /* of a request that is not yet whole */
	struct http_request *open;
};

struct http_request {
	struct evhttp_request *raw;
	struct connection *connection;
	struct evkeyvalq query;
	bool held, cut_off;
	size_t bulk_bytes; /* of what is unsent, at most this much is large events */
	void (*hung_up)(void *);
	void *hung_up_arg;
};

/* Frees our side of the request, and returns libevent's for the last write. */
struct evhttp_request *http_request_release(struct http_request *request);

#endif
