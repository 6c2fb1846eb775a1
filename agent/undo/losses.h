/*
 * Contents that are gone from their place and that no undo brings back. A command may have moved,
 * copied or compressed them into another file, which an undo must then leave.
 *
 * `losses` is a JSON object, used as a set of signs by which to know such a file.
 */
#ifndef AGENT_UNDO_LOSSES_H
#define AGENT_UNDO_LOSSES_H

#include "agent/undo/snapshot.h"
#include "lib/format/json.h"

/* Adds the uncovered files that were changed or removed between two snapshots. */
void losses_find(json_t *losses, const struct snapshot *start, const struct snapshot *end);

/* Adds one version of a file. */
void losses_add(json_t *losses, const struct item_state *lost);

/* Anything may have been lost. */
void losses_add_unknown(json_t *losses);

/* Whether going back from `after` to `before` may remove the only copy of one of them. */
bool losses_may_survive_in(
    const json_t *losses, const struct item *before, const struct item *after);

#endif
