/* The hub decides and records, and runs nothing. */
#ifndef HUB_HUB_H
#define HUB_HUB_H

#include <sys/queue.h>

#include "lib/format/json.h"

/* Borrowed for the hub's lifetime. */
struct hub_options {
	int port;
	const char *remote;      /* HOST:PORT of the second listener, or NULL */
	const char *policy_file; /* NULL: user_policy_file if it exists, or else the built-in one */
	const char *user_policy_file;
	const char *const *proxy_files; /* ends with NULL */
	const char *state_dir;          /* absolute; it exists */
	const char *config_file;        /* it may not exist */
	double confirm_timeout_s, call_timeout_s, stale_after_s;
	double pending_after_s; /* when a held MCP call is told that it is still pending */
	double audit_days;
	long long audit_rows;
	bool require_token;
	bool notify; /* on the desktop */
	bool quiet;  /* log only what is wrong */
};

struct hub {
	const struct hub_options *options;
	int port, remote_port; /* as bound; remote_port is 0 without that listener */
	bool stopping;
	char *operator_token;
	struct event_base *base;
	struct http_client *http;
	struct db *db;
	struct policies *policies;
	struct registry *registry;
	struct audit *audit;
	struct events *events;
	struct approvals *approvals;
	struct calls *calls;
	struct ticket *tickets;
	LIST_HEAD(, chat_watch) chat_watches;
};

/* Serves until SIGTERM, SIGINT or SIGHUP, and then finishes the calls under way. */
int hub_run(const struct hub_options *options, struct error *err);

#endif
