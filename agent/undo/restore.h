/* Putting changed paths back as they were. */
#ifndef AGENT_UNDO_RESTORE_H
#define AGENT_UNDO_RESTORE_H

#include "agent/undo/changes.h"
#include "agent/undo/store.h"
#include "agent/undo/tree.h"

/* Whether a change can be reverted, and if not, why. */
enum change_status {
	CHANGE_RESTORABLE,
	CHANGE_UNCERTAIN, /* someone else may have made it */
	CHANGE_EDITED,    /* it has changed again since */
	CHANGE_GUARDED,
	CHANGE_ONLY_COPY, /* it may hold what is gone from elsewhere */
	CHANGE_SKIPPED,   /* it is as it was already */
};

/*
 * Looks at the workspace, changes nothing there, and marks what may not be restored. It notes in
 * `changes` the inodes and times that it saw.
 */
void restore_check(struct tree *tree, struct changes *changes, enum change_status *statuses);

/*
 * Restores what is CHANGE_RESTORABLE. The new report has lists of paths, `restored`, `removed`,
 * `kept` (new folders that hold other files) and `failed` (with the cause), and `counts` of each.
 */
json_t *restore_apply(struct tree *tree, struct undo_store *store, const struct changes *changes,
    const enum change_status *statuses);

/* Adds to a list of such a report. `cause` may be NULL. */
void restore_report(json_t *report, const char *list, const char *path, const char *cause);

#endif
