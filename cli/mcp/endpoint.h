/* The hub's MCP endpoint. What is not running is started (cli/up/for_client.h). */
#ifndef CLI_MCP_ENDPOINT_H
#define CLI_MCP_ENDPOINT_H

#include <sys/types.h>

#include "cli/args/command.h"

/* Start from { invocation }, and free `url` at the end. */
struct endpoint {
	const struct invocation *invocation;
	char *url;
	pid_t agent;           /* 0 if there is none of ours to watch */
	bool had_start_record; /* when the hub was last found; see protocol/last_start.h */
};

/* `url`, or NULL. It may block to bring back what has gone. `hub_is_gone`: sending has failed. */
const char *endpoint_find(struct endpoint *endpoint, bool hub_is_gone, struct error *err);

#endif
