/* How to reach an MCP server, for client.h and the transports below it. */
#ifndef PROTOCOL_MCP_CLIENT_OPTIONS_H
#define PROTOCOL_MCP_CLIENT_OPTIONS_H

#include "lib/http/client.h"
#include "lib/os/process.h"

enum mcp_transport_kind {
	MCP_HTTP, /* Streamable HTTP; legacy SSE if the server will not take a POST at the URL */
	MCP_SSE,
	MCP_STDIO,
};

/* Everything is copied. */
struct mcp_client_options {
	enum mcp_transport_kind transport;
	bool handshake_only;   /* do not try server/discover */
	double open_timeout_s; /* 0: 30 */
	bool watch_tools;      /* over HTTP, hold a stream open to hear when the tools change */

	struct http_client *http; /* must outlive the client */
	const char *url;
	const char *bearer;
	const json_t *headers; /* strings by name */
	bool use_proxy;        /* obey the proxy variables */

	/* For stdio: adds argv and the like to `options`, and returns process_start()'s result. */
	struct process *(*spawn)(struct process_options *options, void *arg, struct error *err);

	/* All optional. `closed` follows the `done` of the requests that the failure has ended. */
	void (*opened)(void *arg);
	void (*closed)(const struct error *why, void *arg);
	void (*notified)(json_t *notification, void *arg); /* all but progress */
	void *arg;
};

#endif
