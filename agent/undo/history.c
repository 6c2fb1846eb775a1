#include "agent/undo/history.h"

#include "agent/undo/losses.h"
#include "agent/undo/scan.h"
#include "agent/undo/step.h"

#define MAX_RECORDS 200
#define MAX_UNDONE 100

json_t *
history_prepare(struct work *work, struct error *err)
{
	struct snapshot now = { 0 };
	int64_t id = scan_workspace(&work->tree, work->store, NULL, 0, &now, err);

	snapshot_clear(&now);
	return id != -1 ? json_true() : NULL;
}

/* The rows of the records that a redo can bring back, or of all the others. */
static json_t *
list_records(struct work *work, bool undone)
{
	json_t *records = undo_store_records(work->store);

	for (size_t i = json_array_size(records); i-- > 0;)
		if (undo_row_is_undone(json_array_get(records, i)) != undone)
			json_array_remove(records, i);
	return records;
}

/* Drops the least recently used, but never the last or one under way. Returns how many went. */
static size_t
drop_oldest(struct work *work, const json_t *records, size_t kept)
{
	size_t count = json_array_size(records), dropped = 0;

	for (size_t i = 0; count - dropped > kept && i + 1 < count; i++) {
		const json_t *record = json_array_get(records, i);

		if (!step_is_live(work, record)) {
			undo_store_drop_record(work->store, undo_row_field(record, "id"));
			dropped++;
		}
	}
	return dropped;
}

static uint64_t
bytes_of_latest(struct work *work)
{
	struct snapshot latest = { 0 };

	undo_store_get_snapshot(work->store, undo_store_latest(work->store), &latest);

	uint64_t bytes = snapshot_bytes(&latest) + snapshot_list_bytes(&latest);
	snapshot_clear(&latest);
	return bytes;
}

static uint64_t
bytes_for_redo(struct work *work, const json_t *undone)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < json_array_size(undone); i++) {
		struct record record;

		undo_store_get_record(
		    work->store, undo_row_field(json_array_get(undone, i), "id"), &record);
		bytes += snapshot_bytes(&record.changes.after) +
		    2 * snapshot_list_bytes(&record.changes.after);
		changes_clear(&record.changes);
	}
	return bytes;
}

/* What an undo removed may exist nowhere else, so the limit on bytes does not apply to it. */
static void
enforce_limits(struct work *work)
{
	uint64_t history =
	    MIB(json_get_integer(work->tree.agent->options->settings, "undo_history", 0));
	uint64_t exempt = bytes_of_latest(work);
	json_t *records = list_records(work, false), *undone = list_records(work, true);

	drop_oldest(work, records, MAX_RECORDS);
	drop_oldest(work, undone, MAX_UNDONE);

	uint64_t bytes = undo_store_bytes(work->store);
	if (bytes > exempt + history)
		exempt += bytes_for_redo(work, undone);
	json_decref(records);
	json_decref(undone);
	/* Sweeping is slow, so it frees enough to last a while. */
	for (bool goes_on = bytes > exempt + history; goes_on;) {
		undo_store_sweep(work->store);
		records = list_records(work, false);
		goes_on = undo_store_bytes(work->store) > exempt + history * 3 / 4 &&
		    drop_oldest(work, records, json_array_size(records) * 7 / 8) > 0;
		json_decref(records);
	}
}

json_t *
history_end_record(struct work *work, struct error *err)
{
	const struct undo_request *request = work->request;
	struct record record;

	undo_store_get_record(work->store,
	    undo_store_find_record(work->store, request->owner, request->number), &record);

	int status = step_close_all(work, &record, err);
	if (status == -1 || request->failure != NULL) {
		changes_note_uncovered(&record.changes, ".", "some of its calls had no snapshot");
		losses_add_unknown(record.changes.losses);
	}
	record.state = RECORD_DONE;
	undo_store_put_record(work->store, &record);
	changes_clear(&record.changes);
	enforce_limits(work);
	if (status == 0 && request->failure != NULL && *request->failure != '\0')
		status = error_set(err, ERR_FAILED, "%s", request->failure);
	return status == 0 ? json_true() : NULL;
}

json_t *
history_forget(struct work *work, struct error *err UNUSED)
{
	undo_store_erase_owner(work->store, work->request->owner);
	return json_true();
}
