/* An HTTP server on evhttp. */
#ifndef LIB_HTTP_SERVER_H
#define LIB_HTTP_SERVER_H

#include "lib/http/request.h"

struct event_base;
struct http_server;

struct http_server *http_server_new(
    struct event_base *base, void (*handle)(struct http_request *request, void *arg), void *arg);

/* For a server whose client makes large replies wait on purpose: it is never evicted (budget.h). */
void http_server_be_patient(struct http_server *server);

/* Requests still open get their hang-up callback. */
void http_server_free(struct http_server *server);

/* Returns the port (any free one for 0), or -1: ERR_CONFLICT if it is in use. */
int http_server_listen(struct http_server *server, const char *host, int port, struct error *err);
void http_server_stop_listening(struct http_server *server);

/* Whether every reply that was given has been written out. */
bool http_server_is_flushed(const struct http_server *server);

#endif
