/*
 * Writing the audit log. An entry is a JSON object with the table's columns, which its call keeps
 * up to date. All that is queued in one turn of the loop is written in one commit.
 */
#ifndef HUB_AUDIT_LOG_H
#define HUB_AUDIT_LOG_H

#include "hub/hub.h"

/* An entry's outcome. The first two are open, and are closed at the next start after a crash. */
#define OUTCOME_PENDING "pending" /* nothing has been sent yet */
#define OUTCOME_RUNNING "running"
#define OUTCOME_NOT_SENT "not_sent"
#define OUTCOME_DONE "done"
#define OUTCOME_UNKNOWN "unknown"

struct audit_write;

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

/* Commits what is queued, for a reader. */
void audit_flush(struct audit *audit);

#endif
