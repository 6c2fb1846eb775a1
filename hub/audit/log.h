/*
 * The audit log. An entry is a JSON object with the table's columns, which its call keeps up to
 * date. All that is queued in one turn of the loop is written in one commit.
 */
#ifndef HUB_AUDIT_LOG_H
#define HUB_AUDIT_LOG_H

#include <stdint.h>

#include "hub/core/context.h"
#include "hub/core/reply.h"

struct audit *audit_new(struct hub *hub, struct error *err);
void audit_free(struct audit *audit);

/* A new entry with its id and time. */
json_t *audit_entry_new(struct audit *audit);

/*
 * Commits the entry at the end of this turn, and then calls `done` with NULL or the error. The
 * handle dies when `done` is entered; after audit_cancel() the entry is still written.
 */
struct audit_write *audit_commit(struct audit *audit, json_t *entry,
    void (*done)(const struct error *err, void *arg), void *arg);
void audit_cancel(struct audit_write *write);

/* Writes the entry with the next commit, which comes within a moment. */
void audit_update(struct audit *audit, json_t *entry);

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
