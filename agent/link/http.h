/* The port at which the hub reaches this agent: it turns HTTP requests into jobs. */
#ifndef AGENT_LINK_HTTP_H
#define AGENT_LINK_HTTP_H

#include "agent/agent.h"
#include "lib/http/server.h"

/* Set agent->link before the loop runs. */
struct http_server *link_http_new(struct agent *agent);

/* Abandons the jobs that are open, also those that have outlived their connections. */
void link_http_free(struct http_server *server);

/* Returns the address to register, which the caller frees. */
char *link_http_listen(
    struct http_server *server, const struct agent_options *options, struct error *err);

#endif
