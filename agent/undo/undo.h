/*
 * Keeping a session's changes to the workspace, to take them back and bring them back.
 *
 * An owner is a session's id, and means nothing here. Its work is cut into records, such as a
 * chat's turns, which it numbers upwards from 1. A record gets the changes of the calls that the
 * hub sends under that session while it is open: see track.h.
 *
 * Each function that gives a wait has the contract of undo_enqueue(), or gives NULL if there is
 * nothing to do. Work goes on after a failure to keep changes, and the person should be told.
 */
#ifndef AGENT_UNDO_UNDO_H
#define AGENT_UNDO_UNDO_H

#include "agent/part.h"
#include "agent/undo/queue.h"

extern const struct agent_part undo_part;

bool undo_is_on(const struct agent *agent);

/* Opens a record. It costs nothing until a call may change something. */
void undo_begin(struct agent *agent, const char *owner, int64_t number);

/*
 * Takes a snapshot ahead of the record's first call, since the first ever may take longer than the
 * hub waits. If that fails, call undo_skip_commands().
 */
struct undo_wait *undo_prepare(struct agent *agent, const char *owner, undo_done *done, void *arg);

/* The open record keeps only what file tools write from now on, and reports no more failures. */
void undo_skip_commands(struct agent *agent, const char *owner);

/* Closes the record. An error says why it lacks some changes. */
struct undo_wait *undo_end(struct agent *agent, const char *owner, undo_done *done, void *arg);

/*
 * Takes back the owner's last record that is not yet undone, unless its number is below `least`.
 * The report is JSON's null if there is no such record. Otherwise it is that of restore.h, with the
 * lists `edited`, `uncertain`, `guarded` and `only_copies`, the `uncovered` of changes.h, and the
 * booleans `refused` and `interrupted`. Once the record is done with, `finished` is its
 * number. After an error, nothing has changed.
 */
struct undo_wait *undo_revert(struct agent *agent, const char *owner, int64_t least,
    enum undo_mode mode, undo_done *done, void *arg) NEVER_NULL;

/* The same, to bring back what the owner's last undo took. */
struct undo_wait *undo_redo(struct agent *agent, const char *owner, enum undo_mode mode,
    undo_done *done, void *arg) NEVER_NULL;

/* Erases the owner's records, and every copy that no other record needs. */
struct undo_wait *undo_forget(struct agent *agent, const char *owner, undo_done *done, void *arg);

#endif
