/* Taking a snapshot. Only files that have been touched since the last one are read. */
#ifndef AGENT_UNDO_SCAN_H
#define AGENT_UNDO_SCAN_H

#include "agent/undo/store.h"
#include "agent/undo/tree.h"

/*
 * Fills `now`, keeps it as the latest, and returns its number. If the workspace is too large for
 * the limits or for the disk, it stores nothing and returns -1.
 *
 * With `start`, an earlier snapshot, a path stays as covered or ignored as it was then. Otherwise
 * an edit to .gitignore would make files look created or deleted. With its time in `start_ms`,
 * files that have since been moved in from where nothing is covered are not covered either.
 */
int64_t scan_workspace(struct tree *tree, struct undo_store *store, const struct snapshot *start,
    int64_t start_ms, struct snapshot *now, struct error *err);

/* One file, ignored or not, and the folders above it. It stores nothing, and fills `contents`. */
void scan_file(struct tree *tree, const char *path, struct snapshot *now, struct buf *contents);

#endif
