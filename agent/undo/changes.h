/* What a step changed, from the snapshots at its two ends; and the sum of a record's steps. */
#ifndef AGENT_UNDO_CHANGES_H
#define AGENT_UNDO_CHANGES_H

#include "agent/undo/snapshot.h"
#include "lib/format/json.h"

#define CHANGES_MAX_NAMED 200 /* in each list of a report */

struct changes {
	struct snapshot before, after; /* the same paths, side by side */
	json_t *uncovered;             /* by path, why a change there cannot be taken back */
	json_t *losses;                /* see losses.h */
};

void changes_init(struct changes *changes);
void changes_clear(struct changes *changes);

void changes_add(struct changes *changes, const char *path, const struct item_state *before,
    const struct item_state *after);
void changes_note_uncovered(struct changes *changes, const char *path, const char *reason);

/* Adds to `changes`, which has no paths yet, what differs between two snapshots. */
void changes_find(
    struct changes *changes, const struct snapshot *start, const struct snapshot *end);

/*
 * Adds a later step to `sum`. A path that someone else changed in between is marked as edited, and
 * from then on goes back to their version.
 */
void changes_merge(struct changes *sum, const struct changes *step);

#endif
