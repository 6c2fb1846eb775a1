/*
 * Reverting a turn's changes to the workspace, from private snapshots. A chat is known only by its
 * id, and should be idle while its turn is reverted.
 *
 * `done` never runs inside the start function or after undo_cancel(), and the wait dies when it is
 * entered. `err` is NULL on success; a turn goes on after a failure, and tells the person.
 */
#ifndef AGENT_UNDO_UNDO_H
#define AGENT_UNDO_UNDO_H

#include "agent/part.h"
#include "agent/undo/worker.h"

struct undo_wait;

/* Sets agent->undo. */
extern const struct agent_part undo_part;

/* Once a turn, just before its first call that may change something. Chats may overlap. */
struct undo_wait *undo_before_changes(struct agent *agent, const char *chat_id,
    void (*done)(const struct error *err, void *arg), void *arg);

/*
 * When a turn for which undo_before_changes() succeeded has ended, however it ended. `touched_take`
 * tells its own changes from other people's; see changes.h.
 */
struct undo_wait *undo_after_turn(struct agent *agent, const char *chat_id, json_t *touched_take,
    void (*done)(const struct error *err, void *arg), void *arg);

/*
 * Takes back the chat's last turn that is still on record. `done` gets an error or a borrowed
 * report, which is JSON's null if there is no such turn. Otherwise it is that of restore.h, with
 * the lists `edited`, `uncertain` and `guarded`, the `uncovered` of changes.h, and the booleans
 * `refused` and `interrupted`. Once begun, the work goes on even if the wait is cancelled.
 */
struct undo_wait *undo_revert(struct agent *agent, const char *chat_id, enum undo_mode mode,
    void (*done)(json_t *report, const struct error *err, void *arg), void *arg);

bool undo_is_on(const struct agent *agent);

/* Harmless on NULL. */
void undo_cancel(struct undo_wait *wait);

/* The chat has been deleted. */
void undo_forget(struct agent *agent, const char *chat_id);

#endif
