/* Taking a snapshot. Only files that have been touched since the last one are read. */
#ifndef AGENT_UNDO_SCAN_H
#define AGENT_UNDO_SCAN_H

#include "agent/undo/store.h"
#include "agent/undo/tree.h"

/*
 * Fills `now`, keeps it as the latest, and returns its number. The store reports any failure.
 *
 * With `start`, the snapshot from before a turn, a path stays as covered or ignored as it was then.
 * Otherwise an edit to .gitignore would make files look created or deleted.
 */
int64_t scan_workspace(struct tree *tree, struct undo_store *store, const struct snapshot *start,
    struct snapshot *now);

#endif
