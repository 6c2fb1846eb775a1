/*
 * The audit log. An entry is a JSON object with the table's columns, which its call keeps up to
 * date. All that is queued in one turn of the loop is written in one commit.
 */
#ifndef HUB_AUDIT_LOG_H
#define HUB_AUDIT_LOG_H

#include <stdint.h>

#include "hub/core/context.h"
#include "hub/core/reply.h"

/* A member of an entry that takes the place of "arguments" if its outcome becomes "done". */
#define AUDIT_ARGUMENTS_IF_DONE "arguments_if_done"

struct audit *audit_new(struct hub *hub, struct error *err);
void audit_free(struct audit *audit);

/* A new entry with its id and time. */
json_t *audit_entry_new(struct audit *audit);

/*
 * Commits the entry at the end of this turn, and then calls `done` with NULL or the error. The
 * entry of a call that the operator has answered is also synced to the disk first, on a thread. The
 * handle dies when `done` is entered; after audit_cancel() the entry is still written.
 */
struct audit_write *audit_commit(struct audit *audit, json_t *entry,
    void (*done)(const struct error *err, void *arg), void *arg);
void audit_cancel(struct audit_write *write);

/* The same wait for all that the hub has stored or queued so far. */
struct audit_write *audit_sync(
    struct audit *audit, void (*done)(const struct error *err, void *arg), void *arg);

/* Writes the entry with the next commit, which comes within a moment. */
void audit_update(struct audit *audit, json_t *entry);

/* For the row of a call that has ended, unless it has one. -1 if it cannot be written. */
int audit_add_exit_code(struct audit *audit, int64_t id, int64_t exit_code, struct error *err);

/* Commits what is queued now. */
void audit_flush(struct audit *audit);

/* Turns rows of the table into entries as the API shows them, and returns them. */
json_t *audit_decode(json_t *rows);

#endif
