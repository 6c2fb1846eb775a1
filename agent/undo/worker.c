#include "agent/undo/worker.h"

#include <string.h>

#include "agent/undo/restore.h"
#include "agent/undo/scan.h"
#include "lib/text.h"

#define MAX_TURNS 200

struct work {
	const struct undo_request *request;
	struct tree tree;
	struct undo_store *store;
	json_t *turns; /* as they were at the start */
};

static int64_t
field(const json_t *turn, const char *key)
{
	return json_get_integer(turn, key, 0);
}

static bool
is_own(const struct work *work, const json_t *turn)
{
	return text_equal(json_get_text(turn, "chat"), work->request->chat);
}

/* One that has not ended and is not under way was cut short by the agent's end. */
static bool
is_running(const struct work *work, const json_t *turn)
{
	return field(turn, "ended") == 0 &&
	    json_object_get(work->request->running, json_get_text(turn, "chat")) != NULL;
}

static const json_t *
last_turn(const struct work *work)
{
	for (size_t i = json_array_size(work->turns); i-- > 0;)
		if (is_own(work, json_array_get(work->turns, i)))
			return json_array_get(work->turns, i);
	return NULL;
}

static bool
overlaps(const struct work *work, const json_t *own, const json_t *other)
{
	return !is_own(work, other) && field(other, "began") < field(own, "ended") &&
	    (is_running(work, other) || field(other, "ended") > field(own, "began"));
}

/* Drops the oldest, but never the newest or one under way. Returns how many went. */
static size_t
drop_oldest(struct work *work, const json_t *turns, size_t wanted)
{
	size_t dropped = 0;

	for (size_t i = 0; dropped < wanted && i + 1 < json_array_size(turns); i++) {
		const json_t *turn = json_array_get(turns, i);

		if (!is_running(work, turn)) {
			undo_store_drop_turn(work->store, field(turn, "id"));
			dropped++;
		}
	}
	return dropped;
}

static void
enforce_limits(struct work *work, const struct snapshot *now)
{
	uint64_t history =
	    MIB(json_get_integer(work->request->agent->options->settings, "undo_history", 0));
	uint64_t present = snapshot_bytes(now);
	json_t *turns = undo_store_turns(work->store);

	for (size_t i = 0; i < now->count; i++)
		present += sizeof(struct item_state) + strlen(now->items[i].path) + 1;
	if (json_array_size(turns) > MAX_TURNS)
		drop_oldest(work, turns, json_array_size(turns) - MAX_TURNS);
	json_decref(turns);
	/* Sweeping is slow, so it frees enough to last a while. */
	bool goes_on = undo_store_bytes(work->store) > present + history;
	while (goes_on) {
		undo_store_sweep(work->store);
		turns = undo_store_turns(work->store);
		goes_on = undo_store_bytes(work->store) > present + history * 3 / 4 &&
		    drop_oldest(work, turns, json_array_size(turns) / 8 + 1) > 0;
		json_decref(turns);
	}
}

static void
discard(struct work *work)
{
	const json_t *turn = last_turn(work);

	if (turn != NULL && field(turn, "ended") == 0)
		undo_store_drop_turn(work->store, field(turn, "id"));
}

static void
begin(struct work *work)
{
	struct snapshot now = { 0 };

	discard(work);
	undo_store_begin_turn(
	    work->store, work->request->chat, scan_workspace(&work->tree, work->store, NULL, &now));
	snapshot_clear(&now);
}

/* Fills `now` too. */
static void
find_changes(struct work *work, const json_t *turn, struct snapshot *now, struct changes *changes)
{
	struct snapshot start = { 0 };

	undo_store_get_snapshot(work->store, field(turn, "before"), &start);
	scan_workspace(&work->tree, work->store, &start, now);
	changes_find(changes, &start, now, work->request->touched);
	snapshot_clear(&start);
}

static void
end(struct work *work)
{
	const json_t *turn = last_turn(work);
	struct snapshot now = { 0 };
	struct changes changes;
	struct error err;

	if (turn == NULL || field(turn, "ended") != 0) {
		error_set(&err, ERR_FAILED, "the snapshot from its start is gone");
		undo_store_fail(work->store, &err);
		return;
	}
	find_changes(work, turn, &now, &changes);
	/* A command may have changed what no snapshot shows, so /undo must not skip its turn. */
	if (changes.before.count == 0 && json_object_size(changes.uncovered) == 0 &&
	    !json_get_bool(work->request->touched, "ran_code", true)) {
		undo_store_drop_turn(work->store, field(turn, "id"));
	} else {
		int64_t before = undo_store_put_snapshot(work->store, &changes.before);

		undo_store_end_turn(work->store, field(turn, "id"), before,
		    undo_store_put_snapshot(work->store, &changes.after), changes.uncovered);
	}
	enforce_limits(work, &now);
	changes_clear(&changes);
	snapshot_clear(&now);
}

/* Snapshots show all that changed in a stretch of time, whichever chat did it. */
static void
attribute_overlap(struct work *work, const json_t *other, const struct changes *changes,
    enum change_status *statuses)
{
	struct snapshot theirs = { 0 };

	undo_store_get_snapshot(work->store, field(other, "after"), &theirs);
	for (size_t i = 0; i < changes->after.count; i++) {
		const struct item *own = &changes->after.items[i];
		const struct item *also = snapshot_find(&theirs, own->path);
		bool is_theirs = also != NULL && also->state.is_written;

		if (is_theirs && !own->state.is_written)
			statuses[i] = CHANGE_SKIPPED;
		else if (statuses[i] == CHANGE_RESTORABLE && own->state.kind != ITEM_FOLDER &&
		    (own->state.is_written ? is_theirs : also != NULL || is_running(work, other)))
			statuses[i] = CHANGE_UNCERTAIN;
	}
	snapshot_clear(&theirs);
}

static enum change_status *
classify_changes(struct work *work, const json_t *turn, const struct changes *changes)
{
	enum change_status *statuses = xcalloc(changes->before.count + 1, sizeof(*statuses));
	json_t *other;
	size_t i;

	for (i = 0; i < changes->before.count; i++)
		statuses[i] = field(turn, "ended") != 0 ? CHANGE_RESTORABLE : CHANGE_UNCERTAIN;
	json_array_foreach(work->turns, i, other)
		if (overlaps(work, turn, other))
			attribute_overlap(work, other, changes, statuses);
	restore_check(&work->tree, changes, statuses);
	for (i = 0; i < changes->before.count; i++)
		if (statuses[i] == CHANGE_UNCERTAIN && work->request->mode == UNDO_ALL)
			statuses[i] = CHANGE_RESTORABLE;
	return statuses;
}

static void
load_changes(struct work *work, const json_t *turn, struct changes *changes)
{
	struct snapshot now = { 0 };
	struct error err;

	if (field(turn, "ended") == 0) {
		find_changes(work, turn, &now, changes);
		snapshot_clear(&now);
		return;
	}
	*changes =
	    (struct changes){ .uncovered = json_loads(json_get_text(turn, "notes"), 0, NULL) };
	undo_store_get_snapshot(work->store, field(turn, "before"), &changes->before);
	undo_store_get_snapshot(work->store, field(turn, "after"), &changes->after);
	if (changes->before.count != changes->after.count) {
		error_set(&err, ERR_FAILED, "the record of that turn is damaged");
		undo_store_fail(work->store, &err);
	}
}

static json_t *
revert_changes(struct work *work, const json_t *turn, const struct changes *changes)
{
	static const char *const lists[CHANGE_SKIPPED + 1] = { [CHANGE_UNCERTAIN] = "uncertain",
		[CHANGE_EDITED] = "edited",
		[CHANGE_GUARDED] = "guarded" };
	enum change_status *statuses = classify_changes(work, turn, changes);
	bool refused = false;

	for (size_t i = 0; i < changes->before.count && work->request->mode == UNDO_WHOLE; i++)
		refused |= statuses[i] == CHANGE_UNCERTAIN || statuses[i] == CHANGE_EDITED;

	json_t *report = refused ? json_build("{s:{}}", "counts")
				 : restore_apply(&work->tree, work->store, changes, statuses);
	for (size_t i = 0; i < changes->before.count; i++)
		if (lists[statuses[i]] != NULL)
			restore_report(
			    report, lists[statuses[i]], changes->before.items[i].path, NULL);
	json_object_update_new(report,
	    json_build("{s:b, s:b, s:O*}", "refused", refused, "interrupted",
		field(turn, "ended") == 0, "uncovered", changes->uncovered));
	/* After a failure it stays, so that /undo can finish the job. */
	if (!refused &&
	    (json_object_get(report, "failed") == NULL || work->request->mode != UNDO_WHOLE))
		undo_store_drop_turn(work->store, field(turn, "id"));
	free(statuses);
	return report;
}

static json_t *
revert(struct work *work)
{
	const json_t *turn = last_turn(work);
	struct changes changes;
	json_t *report = NULL;

	if (turn == NULL)
		return json_null();
	load_changes(work, turn, &changes);
	if (!undo_store_has_failed(work->store))
		report = revert_changes(work, turn, &changes);
	changes_clear(&changes);
	return report;
}

static void
forget(struct work *work)
{
	json_t *turn, *other;
	size_t i, j;

	json_array_foreach(work->turns, i, turn) {
		bool is_needed = false;

		if (!is_own(work, turn))
			continue;
		json_array_foreach(work->turns, j, other)
			is_needed |= overlaps(work, turn, other);
		(is_needed ? undo_store_disown_turn : undo_store_drop_turn)(
		    work->store, field(turn, "id"));
	}
	if (last_turn(work) != NULL)
		undo_store_sweep(work->store);
}

json_t *
undo_worker_run(const void *request, struct error *err)
{
	static void (*const handlers[])(struct work * work) = {
		[UNDO_BEGIN] = begin,
		[UNDO_DISCARD] = discard,
		[UNDO_END] = end,
		[UNDO_FORGET] = forget,
	};
	struct work work = { .request = request };
	const struct agent *agent = work.request->agent;
	json_t *result = json_true();

	work.store = undo_store_open(agent->options->state_dir, agent->root);
	work.turns = undo_store_turns(work.store);
	if (tree_open(&work.tree, agent, err) == -1)
		undo_store_fail(work.store, err);
	else if (work.request->kind == UNDO_REVERT)
		result = revert(&work);
	else
		handlers[work.request->kind](&work);
	tree_close(&work.tree);
	json_decref(work.turns);
	if (undo_store_close(work.store, err) == 0)
		return result;
	json_decref(result);
	return NULL;
}
