/* MCP on standard input and output, passed message by message to the hub's endpoint. */
#ifndef CLI_MCP_BRIDGE_H
#define CLI_MCP_BRIDGE_H

#include <stdbool.h>

#include "lib/error.h"

struct mcp_bridge_options {
	const char *url;   /* the endpoint as it is at the start */
	const char *token; /* a caller's, or NULL */
	/*
	 * The endpoint's URL, borrowed until the next call; or NULL. It runs before each message,
	 * and may block to bring back what has gone. `hub_is_gone`: a message could not be sent.
	 */
	const char *(*endpoint)(bool hub_is_gone, void *arg, struct error *err);
	void *arg;
};

/* Returns once the input has ended and the last answers are out, or on a signal to stop. */
void mcp_bridge_run(const struct mcp_bridge_options *options);

#endif
