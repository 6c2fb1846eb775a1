/* The hub's settings and state, which every part of it is given. hub/hub.c fills them in. */
#ifndef HUB_CORE_CONTEXT_H
#define HUB_CORE_CONTEXT_H

#include <sys/queue.h>

#include "lib/format/json.h"
#include "lib/http/url.h"

/* Borrowed for the hub's lifetime. */
struct hub_options {
	int port;
	const char *remote;      /* HOST:PORT of the second listener, or NULL */
	const char *policy_file; /* NULL: user_policy_file if it exists, or else the built-in one */
	const char *user_policy_file;
	const char *const *proxy_files; /* ends with NULL */
	const char *state_dir;          /* absolute; it exists */
	const char *config_file;        /* it may not exist */
	const json_t *start_record;     /* see protocol/last_start.h */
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
	TAILQ_HEAD(, subscription) subscriptions;
	int publishing; /* how many events are being handled, one inside another */

	/* The core. */
	struct ticket *tickets; /* the newest */
	struct revocations *revocations;
	struct audit *audit;
	struct audit_reader *audit_reader;
	struct registry *registry;
	json_t *guards; /* what local agents keep commands out of (protocol/link.h); borrowed */
	bool policy_contains; /* the main policy has a rule with `contained: true` */
	LIST_HEAD(, shared_call) shared_calls;
	const struct gate_callbacks *gate;
	struct policies *policies;
	struct approvals *approvals;
	struct timer *grants_expiry;
	LIST_HEAD(, call) calls, parked_calls;
	size_t call_count;
	LIST_HEAD(, connection) connections; /* of contained commands, until they are decided */
	size_t connection_count;
	LIST_HEAD(, watcher) watchers;

	/* The edges. */
	const struct route *const *routes; /* the tables; ends with NULL */
	struct route *backend_routes; /* in the order of the policy files; each owns its backend */
	struct reload *reloads;       /* the one under way, and those that wait for it */
	LIST_HEAD(, mcp_call) mcp_calls;
	struct hooks *hooks;
	size_t mcp_subscribers, event_readers;
};

/* Whether the URL has the port of one of this hub's listeners, and any name of this machine. */
bool hub_is_own_address(const struct hub *hub, const struct url *url);

#endif
