/* Nothing in the workspace changes until the way back has been committed. */
#include "agent/undo/revert.h"

#include "agent/undo/losses.h"
#include "agent/undo/restore.h"
#include "agent/undo/step.h"
#include "lib/text.h"

struct revert {
	struct work *work;
	bool is_redo;
	struct record record;
	struct changes *changes; /* the workspace goes from their `after` to their `before` */
	enum change_status *statuses;
};

static bool
is_own(const struct work *work, const json_t *row)
{
	return text_equal(json_get_text(row, "owner"), work->request->owner);
}

/* An undo takes the newest that is not undone yet; a redo, the one that was undone last. */
static const json_t *
choose_record(const struct revert *revert, const json_t *records)
{
	const json_t *chosen = NULL;

	for (size_t i = 0; i < json_array_size(records); i++) {
		const json_t *row = json_array_get(records, i);
		int64_t state = undo_row_field(row, "state");

		if (is_own(revert->work, row) &&
		    (revert->is_redo ? undo_row_is_undone(row)
				     : state < RECORD_UNDONE &&
				undo_row_field(row, "id") > undo_row_field(chosen, "id")))
			chosen = row;
	}
	return undo_row_field(chosen, "number") >= revert->work->request->number ? chosen : NULL;
}

/* What a later record lost, or this undo will not bring back, may survive in one of these files. */
static void
spare_only_copies(struct revert *revert, const json_t *records)
{
	const struct item *before = revert->changes->before.items,
			  *after = revert->changes->after.items;
	json_t *losses = json_copy(revert->changes->losses), *restored = json_object(), *row;
	size_t i;

	json_array_foreach(records, i, row) {
		struct record later;

		if (!is_own(revert->work, row) || undo_row_field(row, "id") <= revert->record.id)
			continue;
		undo_store_get_record(revert->work->store, undo_row_field(row, "id"), &later);
		json_object_update(losses, later.changes.losses);
		changes_clear(&later.changes);
	}
	for (i = 0; i < revert->changes->before.count; i++)
		if (revert->statuses[i] != CHANGE_RESTORABLE &&
		    revert->statuses[i] != CHANGE_SKIPPED)
			losses_add(losses, &before[i].state);
		else if (!losses_may_survive_in(losses, &before[i], &after[i]))
			json_object_setn_new_nocheck(restored, (const char *)before[i].state.hash,
			    SNAPSHOT_HASH_BYTES, json_true());
	for (i = 0; i < revert->changes->before.count; i++)
		if (revert->statuses[i] == CHANGE_RESTORABLE &&
		    json_object_getn(
			restored, (const char *)after[i].state.hash, SNAPSHOT_HASH_BYTES) == NULL &&
		    losses_may_survive_in(losses, &before[i], &after[i]))
			revert->statuses[i] = CHANGE_ONLY_COPY;
	json_decref(restored);
	json_decref(losses);
}

static enum change_status
status_by_marks(const struct revert *revert, unsigned marks)
{
	if (revert->is_redo)
		return (marks & MARK_UNDONE) != 0 ? CHANGE_RESTORABLE : CHANGE_SKIPPED;
	if (revert->work->request->mode == UNDO_ALL)
		return CHANGE_RESTORABLE;
	if ((marks & MARK_EDITED) != 0)
		return CHANGE_EDITED;
	return (marks & MARK_UNCERTAIN) != 0 ? CHANGE_UNCERTAIN : CHANGE_RESTORABLE;
}

/* Returns whether it may go on. */
static bool
classify(struct revert *revert, const json_t *records)
{
	struct snapshot *made = &revert->record.changes.after;
	bool is_blocked = false;

	revert->statuses = xcalloc(made->count + 1, sizeof(*revert->statuses));
	for (size_t i = 0; i < made->count; i++) {
		if (revert->record.state < RECORD_DONE)
			made->items[i].state.marks |= MARK_UNCERTAIN;
		revert->statuses[i] = status_by_marks(revert, made->items[i].state.marks);
	}
	restore_check(&revert->work->tree, revert->changes, revert->statuses);
	if (!revert->is_redo)
		spare_only_copies(revert, records);
	for (size_t i = 0; i < made->count; i++)
		is_blocked |=
		    revert->statuses[i] == CHANGE_UNCERTAIN || revert->statuses[i] == CHANGE_EDITED;
	return !is_blocked || revert->work->request->mode != UNDO_WHOLE;
}

static int
check_room(const struct revert *revert, struct error *err)
{
	const struct snapshot *after = &revert->changes->after;
	uint64_t bytes = 2 * snapshot_list_bytes(after);

	for (size_t i = 0; i < after->count && !revert->is_redo; i++)
		if (revert->statuses[i] == CHANGE_RESTORABLE &&
		    item_has_contents(&after->items[i].state) &&
		    !undo_store_has_contents(revert->work->store, after->items[i].state.hash))
			bytes += after->items[i].state.size;
	return undo_store_check_room(revert->work->store, bytes, err);
}

/* Saves all that the undo will remove or overwrite. Returns whether a redo will have any work. */
static bool
save_for_redo(struct revert *revert)
{
	struct snapshot *after = &revert->changes->after;
	struct buf contents = { 0 };
	bool has_any = false;

	for (size_t i = 0; i < after->count; i++) {
		struct item *item = &after->items[i];

		if (revert->statuses[i] == CHANGE_RESTORABLE && item_has_contents(&item->state)) {
			struct item_state now =
			    tree_read_path(&revert->work->tree, item->path, &contents);

			if (item_is_same(&now, &item->state))
				undo_store_put_contents(revert->work->store, now.hash, &contents);
			else
				revert->statuses[i] = CHANGE_EDITED;
		}
		if (revert->statuses[i] == CHANGE_RESTORABLE)
			item->state.marks |= MARK_UNDONE;
		else if (revert->record.state != RECORD_PARTLY_UNDONE)
			item->state.marks &= ~MARK_UNDONE;
		has_any |= (item->state.marks & MARK_UNDONE) != 0;
	}
	buf_free(&contents);
	return has_any;
}

static void
tell_others(struct revert *revert)
{
	const struct snapshot *wanted = &revert->changes->before;
	struct snapshot changed = { 0 };

	for (size_t i = 0; i < wanted->count; i++)
		if (revert->statuses[i] == CHANGE_RESTORABLE)
			snapshot_add(&changed, wanted->items[i].path, &wanted->items[i].state)
			    ->state.marks = MARK_WRITTEN;
	step_tell_others(revert->work, &changed);
	snapshot_clear(&changed);
}

static json_t *
apply(struct revert *revert, struct error *err)
{
	struct work *work = revert->work;

	if (check_room(revert, err) == -1)
		return NULL;

	bool has_work = revert->is_redo || save_for_redo(revert);
	revert->record.state = has_work ? RECORD_PARTLY_UNDONE : RECORD_PASSED;
	undo_store_put_record(work->store, &revert->record);
	tell_others(revert);
	undo_store_commit(work->store);
	if (undo_store_has_failed(work->store))
		return NULL;
	work->has_acted = true;

	json_t *report = restore_apply(&work->tree, work->store, revert->changes, revert->statuses);
	/* After a failure it stays as it is, so that another try can finish the job. */
	if (has_work &&
	    (json_object_get(report, "failed") == NULL || work->request->mode != UNDO_WHOLE)) {
		revert->record.state = revert->is_redo ? RECORD_DONE : RECORD_UNDONE;
		undo_store_put_record(work->store, &revert->record);
	}
	return report;
}

static json_t *
revert_record(struct revert *revert, const json_t *records, struct error *err)
{
	static const char *const lists[CHANGE_SKIPPED + 1] = { [CHANGE_UNCERTAIN] = "uncertain",
		[CHANGE_EDITED] = "edited",
		[CHANGE_GUARDED] = "guarded",
		[CHANGE_ONLY_COPY] = "only_copies" };
	bool interrupted = revert->record.state == RECORD_OPEN,
	     refused = !classify(revert, records);
	json_t *report = refused ? json_build("{s:{}}", "counts") : apply(revert, err);

	if (report == NULL)
		return NULL;
	for (size_t i = 0; i < revert->changes->before.count; i++)
		if (lists[revert->statuses[i]] != NULL)
			restore_report(report, lists[revert->statuses[i]],
			    revert->changes->before.items[i].path, NULL);
	json_object_update_new(report,
	    json_build("{s:b, s:b, s:O*}", "refused", refused, "interrupted", interrupted,
		"uncovered", revert->changes->uncovered));
	return report;
}

static json_t *
run(struct work *work, bool is_redo, struct error *err)
{
	struct revert revert = { work, is_redo };
	json_t *records = undo_store_records(work->store), *report = json_null();
	const json_t *row = choose_record(&revert, records);

	if (row != NULL) {
		undo_store_get_record(work->store, undo_row_field(row, "id"), &revert.record);
		if (revert.record.state == RECORD_OPEN) {
			if (step_close_all(work, &revert.record, err) == -1)
				undo_store_fail(work->store, err);
			undo_store_put_record(work->store, &revert.record);
		}
		struct changes reversed = { revert.record.changes.after,
			revert.record.changes.before };

		revert.changes = is_redo ? &reversed : &revert.record.changes;
		report = revert_record(&revert, records, err);
		if (!is_redo && revert.record.state >= RECORD_UNDONE)
			json_object_set(report, "finished", json_object_get(row, "number"));
		changes_clear(&revert.record.changes);
	}
	free(revert.statuses);
	json_decref(records);
	return report;
}

json_t *
revert_undo(struct work *work, struct error *err)
{
	return run(work, false, err);
}

json_t *
revert_redo(struct work *work, struct error *err)
{
	return run(work, true, err);
}
