/* What a turn changed, from the snapshots at its two ends. */
#ifndef AGENT_UNDO_CHANGES_H
#define AGENT_UNDO_CHANGES_H

#include "agent/undo/snapshot.h"
#include "lib/format/json.h"

#define CHANGES_MAX_NAMED 200 /* in each list of a report */

struct changes {
	struct snapshot before, after; /* the same paths, side by side */
	json_t *uncovered;             /* by path, why a change there cannot be taken back */
};

/*
 * `touched` is {paths: [relative path], ran_code}: what the turn's file tools wrote, and whether it
 * did anything else. If it did not, other changes are someone else's and are left out.
 */
void changes_find(struct changes *changes, const struct snapshot *start, const struct snapshot *end,
    const json_t *touched);
void changes_clear(struct changes *changes);

#endif
