/*
 * Reading the audit log, on a thread. A query goes through the log a slice at a time, so queries
 * take turns, and one that is cancelled soon stops.
 */
#ifndef HUB_AUDIT_QUERY_H
#define HUB_AUDIT_QUERY_H

#include <stdint.h>

#include "hub/core/context.h"

struct audit_query;

struct audit_reader *audit_reader_new(struct hub *hub, struct error *err);

/* Cancel the queries first. Harmless on NULL. */
void audit_reader_free(struct audit_reader *reader);

/* Either the result or the error is NULL; both are borrowed. The query dies when it is entered. */
typedef void audit_query_done(json_t *result, const struct error *err, void *arg);

/*
 * Finds the newest `limit` entries below the id `before` that equal `filter` in its members:
 * workspace, verdict, caller, client, session, tool and outcome. The result is {entries,
 * next_before?}, as the API shows it. Returns NULL if the filter is wrong, or too many queries
 * wait.
 */
struct audit_query *audit_query_entries(struct hub *hub, json_t *filter_take, int64_t before,
    int64_t limit, audit_query_done *done, void *arg, struct error *err);

/*
 * The last `calls` entries as [{rule, verdict, reason, by_policy, hits}]. Those that came by a path
 * of another backend than `backend` (which may be NULL) name another file's rule, and are left out.
 */
struct audit_query *audit_query_rules(struct hub *hub, const char *backend, int64_t calls,
    audit_query_done *done, void *arg, struct error *err);

void audit_query_cancel(struct audit_query *query);

#endif
