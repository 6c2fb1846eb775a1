/* The port at which the hub reaches this agent: it turns HTTP requests into jobs. */
#ifndef AGENT_LINK_HTTP_H
#define AGENT_LINK_HTTP_H

#include "agent/agent.h"

/* Listens as the agent's options say. Set agent->link before the loop runs. */
struct link_http *link_http_new(struct agent *agent, struct error *err);

/* Abandons the jobs that are still open. Harmless on NULL. */
void link_http_free(struct link_http *http);

/* The address to register. */
const char *link_http_url(const struct link_http *http);

/* Whether every answer has been written out. */
bool link_http_is_flushed(const struct link_http *http);

#endif
