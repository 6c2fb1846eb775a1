/* Putting changed paths back as they were. */
#ifndef AGENT_UNDO_RESTORE_H
#define AGENT_UNDO_RESTORE_H

#include "agent/undo/changes.h"
#include "agent/undo/store.h"
#include "agent/undo/tree.h"

/* What is to become of each change. */
enum fate {
	FATE_RESTORE,
	FATE_UNCERTAIN, /* someone else may have made it */
	FATE_EDITED,    /* it has changed again since */
	FATE_GUARDED,
	FATE_LEAVE, /* it is as it was already, or is another chat's */
};

/* Looks at the workspace, changes nothing, and takes out of FATE_RESTORE what may not be restored.
 */
void restore_check(struct site *site, const struct changes *changes, enum fate *fates);

/*
 * Restores what is FATE_RESTORE. The new report has lists of paths, `restored`, `removed`, `kept`
 * (new folders that hold other files) and `failed` (with the cause), and `counts` of each.
 */
json_t *restore_apply(
    struct site *site, struct vault *vault, const struct changes *changes, const enum fate *fates);

/* Adds to a list of such a report. `cause` may be NULL. */
void restore_report(json_t *report, const char *list, const char *path, const char *cause);

#endif
