/*
 * One workspace's snapshots, the contents that they name and the turns that can be taken back, in
 * one SQLite file. It is open for one transaction, so a crash or a second agent cannot corrupt it.
 *
 * After a failure every call does nothing, and vault_close() reports it and stores nothing.
 */
#ifndef AGENT_UNDO_STORE_H
#define AGENT_UNDO_STORE_H

#include "agent/undo/snapshot.h"
#include "lib/format/json.h"

struct vault;

char *vault_path(const char *state_dir, const char *root);
struct vault *vault_open(const char *state_dir, const char *root) NEVER_NULL;
int vault_close(struct vault *vault, struct error *err);
void vault_fail(struct vault *vault, const struct error *err);
bool vault_has_failed(const struct vault *vault);

void vault_put_contents(struct vault *vault, const uint8_t *hash, const struct buf *contents);
void vault_get_contents(struct vault *vault, const uint8_t *hash, struct buf *contents);

/* Snapshots go by a number, and 0 is the empty one. */
int64_t vault_put_snapshot(struct vault *vault, const struct snapshot *snapshot);
void vault_get_snapshot(struct vault *vault, int64_t id, struct snapshot *snapshot);

/* The one whose contents are all kept, whatever the turns need. */
int64_t vault_latest(struct vault *vault);
void vault_set_latest(struct vault *vault, int64_t id);

/*
 * A turn is {id, chat, began, ended, before, after, notes}. `began` and `ended` only give an order.
 * Until it ends, `ended` is 0 and `before` is the whole workspace. From then on `before` and
 * `after` hold the changed paths alone, side by side, and `notes` is JSON text.
 */
json_t *vault_turns(struct vault *vault) NEVER_NULL; /* oldest first */
void vault_begin_turn(struct vault *vault, const char *chat, int64_t before);
void vault_end_turn(
    struct vault *vault, int64_t id, int64_t before, int64_t after, const json_t *notes);
void vault_drop_turn(struct vault *vault, int64_t id);

/* Keeps it only as evidence of who changed what. */
void vault_disown_turn(struct vault *vault, int64_t id);

/* The bytes of all contents and snapshots; dropping the contents that nothing needs. */
uint64_t vault_bytes(struct vault *vault);
void vault_sweep(struct vault *vault);

#endif
