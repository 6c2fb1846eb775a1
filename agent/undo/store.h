/*
 * One workspace's snapshots, the contents that they name and the records of changes, in
 * one SQLite file. It is open for one transaction, so a crash or a second agent cannot corrupt it.
 *
 * After a failure every call does nothing, and undo_store_close() reports it and stores nothing.
 */
#ifndef AGENT_UNDO_STORE_H
#define AGENT_UNDO_STORE_H

#include "agent/undo/changes.h"

struct undo_store;

/* These are stored. In the first two, every change counts as uncertain. */
enum record_state {
	RECORD_OPEN, /* under way, or cut short by the agent's end */
	RECORD_OVERLAPPED,
	RECORD_DONE,
	RECORD_PARTLY_UNDONE, /* an undo or a redo has begun, and either can finish */
	RECORD_UNDONE,
	RECORD_PASSED, /* an undo found nothing to take back */
};

struct record {
	int64_t id;
	enum record_state state;
	struct changes changes;
};

char *undo_store_path(const char *state_dir, const char *root);
struct undo_store *undo_store_open(const char *state_dir, const char *root) NEVER_NULL;
int undo_store_close(struct undo_store *store, struct error *err);
void undo_store_fail(struct undo_store *store, const struct error *err);
bool undo_store_has_failed(const struct undo_store *store);

/* Stores what was done so far, and begins another transaction. */
void undo_store_commit(struct undo_store *store);

/* Whether that many more bytes leave enough of the disk to others. It does not fail the store. */
int undo_store_check_room(struct undo_store *store, uint64_t bytes, struct error *err);

void undo_store_put_contents(
    struct undo_store *store, const uint8_t *hash, const struct buf *contents);
bool undo_store_has_contents(struct undo_store *store, const uint8_t *hash);
void undo_store_get_contents(struct undo_store *store, const uint8_t *hash, struct buf *contents);

/* Snapshots go by a number, and 0 is the empty one. */
int64_t undo_store_put_snapshot(struct undo_store *store, const struct snapshot *snapshot);
void undo_store_get_snapshot(struct undo_store *store, int64_t id, struct snapshot *snapshot);

/* The one whose contents are all kept, whatever the records need. */
int64_t undo_store_latest(struct undo_store *store);
void undo_store_set_latest(struct undo_store *store, int64_t id);

/* Each is {id, owner, number, state}, the least recently used first. Later ones have higher ids. */
json_t *undo_store_records(struct undo_store *store) NEVER_NULL;
int64_t undo_store_add_record(struct undo_store *store, const char *owner, int64_t number);
int64_t undo_store_find_record(
    struct undo_store *store, const char *owner, int64_t number); /* or 0 */
void undo_store_drop_record(struct undo_store *store, int64_t id);

/* Clear the changes of a record that you got, also after a failure. Putting one counts as a use. */
void undo_store_get_record(struct undo_store *store, int64_t id, struct record *record);
void undo_store_put_record(struct undo_store *store, const struct record *record);

/* Drops its records, and every byte that the other owners' records and steps do not need. */
void undo_store_erase_owner(struct undo_store *store, const char *owner);

/*
 * The open steps: {id, record, owner, number, path, start, start_ms, others}. `path` is null for a
 * command. `start` is a snapshot, and so is `others`: what other steps have changed meanwhile.
 */
json_t *undo_store_steps(struct undo_store *store) NEVER_NULL;
int64_t undo_store_add_step(
    struct undo_store *store, int64_t record, const char *path, int64_t start, int64_t start_ms);
void undo_store_set_others(struct undo_store *store, int64_t step, int64_t others);
void undo_store_drop_step(struct undo_store *store, int64_t id);

/* A number in one of those rows. */
int64_t undo_row_field(const json_t *row, const char *column);

/* Whether a redo can bring back the record of that row. */
bool undo_row_is_undone(const json_t *row);

/* The bytes of all contents and snapshots; dropping the contents that nothing needs. */
uint64_t undo_store_bytes(struct undo_store *store);
void undo_store_sweep(struct undo_store *store);

#endif
