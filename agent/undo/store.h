/*
 * One workspace's snapshots, the contents that they name and the turns that can be taken back, in
 * one SQLite file. It is open for one transaction, so a crash or a second agent cannot corrupt it.
 *
 * After a failure every call does nothing, and undo_store_close() reports it and stores nothing.
 */
#ifndef AGENT_UNDO_STORE_H
#define AGENT_UNDO_STORE_H

#include "agent/undo/snapshot.h"
#include "lib/format/json.h"

struct undo_store;

char *undo_store_path(const char *state_dir, const char *root);
struct undo_store *undo_store_open(const char *state_dir, const char *root) NEVER_NULL;
int undo_store_close(struct undo_store *store, struct error *err);
void undo_store_fail(struct undo_store *store, const struct error *err);
bool undo_store_has_failed(const struct undo_store *store);

void undo_store_put_contents(
    struct undo_store *store, const uint8_t *hash, const struct buf *contents);
void undo_store_get_contents(struct undo_store *store, const uint8_t *hash, struct buf *contents);

/* Snapshots go by a number, and 0 is the empty one. */
int64_t undo_store_put_snapshot(struct undo_store *store, const struct snapshot *snapshot);
void undo_store_get_snapshot(struct undo_store *store, int64_t id, struct snapshot *snapshot);

/* The one whose contents are all kept, whatever the turns need. */
int64_t undo_store_latest(struct undo_store *store);
void undo_store_set_latest(struct undo_store *store, int64_t id);

/*
 * A turn is {id, chat, began, ended, before, after, notes}. `began` and `ended` only give an order.
 * Until it ends, `ended` is 0 and `before` is the whole workspace. From then on `before` and
 * `after` hold the changed paths alone, side by side, and `notes` is JSON text.
 */
json_t *undo_store_turns(struct undo_store *store) NEVER_NULL; /* oldest first */
void undo_store_begin_turn(struct undo_store *store, const char *chat, int64_t before);
void undo_store_end_turn(
    struct undo_store *store, int64_t id, int64_t before, int64_t after, const json_t *notes);
void undo_store_drop_turn(struct undo_store *store, int64_t id);

/* Keeps only which paths it changed, for the turns of other chats that overlapped it. */
void undo_store_disown_turn(struct undo_store *store, int64_t id);

/* The bytes of all contents and snapshots; dropping the contents that nothing needs. */
uint64_t undo_store_bytes(struct undo_store *store);
void undo_store_sweep(struct undo_store *store);

#endif
