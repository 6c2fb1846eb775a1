/* Reading the audit log. */
#ifndef HUB_AUDIT_QUERY_H
#define HUB_AUDIT_QUERY_H

#include <stdint.h>

#include "hub/core/context.h"

/* A NULL member matches any entry. */
struct audit_filter {
	const char *workspace, *verdict, *caller, *tool, *outcome;
	int64_t before; /* an id */
	int64_t limit;
};

/* A new array of entries as the API shows them, newest first. */
json_t *audit_query(struct hub *hub, const struct audit_filter *filter, struct error *err);

/*
 * The last `calls` entries as [{rule, verdict, reason, by_policy, hits}]. Those that came by a path
 * of another backend than `backend` (which may be NULL) name another file's rule, and are left out.
 */
json_t *audit_count_by_rule(struct hub *hub, const char *backend, int64_t calls, struct error *err);

#endif
