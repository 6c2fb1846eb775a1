#include "agent/undo/history.h"

#include "agent/undo/losses.h"
#include "agent/undo/scan.h"
#include "agent/undo/step.h"

#define MAX_RECORDS 200

json_t *
history_prepare(struct work *work, struct error *err)
{
	struct snapshot now = { 0 };
	int64_t id = scan_workspace(&work->tree, work->store, NULL, 0, &now, err);

	snapshot_clear(&now);
	return id != -1 ? json_true() : NULL;
}

/* Drops the least recently used, but never the last or one under way. Returns how many went. */
static size_t
drop_oldest(struct work *work, const json_t *records, size_t wanted)
{
	size_t dropped = 0;

	for (size_t i = 0; dropped < wanted && i + 1 < json_array_size(records); i++) {
		const json_t *record = json_array_get(records, i);

		if (!step_is_live(work, record)) {
			undo_store_drop_record(work->store, undo_row_field(record, "id"));
			dropped++;
		}
	}
	return dropped;
}

static void
enforce_limits(struct work *work)
{
	uint64_t history =
	    MIB(json_get_integer(work->tree.agent->options->settings, "undo_history", 0));
	json_t *records = undo_store_records(work->store);
	struct snapshot latest = { 0 };

	undo_store_get_snapshot(work->store, undo_store_latest(work->store), &latest);

	uint64_t present = snapshot_bytes(&latest) + snapshot_list_bytes(&latest);
	snapshot_clear(&latest);
	if (json_array_size(records) > MAX_RECORDS)
		drop_oldest(work, records, json_array_size(records) - MAX_RECORDS);
	json_decref(records);
	/* Sweeping is slow, so it frees enough to last a while. */
	bool goes_on = undo_store_bytes(work->store) > present + history;
	while (goes_on) {
		undo_store_sweep(work->store);
		records = undo_store_records(work->store);
		goes_on = undo_store_bytes(work->store) > present + history * 3 / 4 &&
		    drop_oldest(work, records, json_array_size(records) / 8 + 1) > 0;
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
