#include "agent/undo/worker.h"

#include <string.h>

#include "agent/undo/restore.h"
#include "agent/undo/scan.h"
#include "lib/text.h"

#define MAX_TURNS 200

struct work {
	const struct errand *errand;
	struct site site;
	struct vault *vault;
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
	return text_equal(json_get_text(turn, "chat"), work->errand->chat);
}

/* One that has not ended and is not under way was cut short by the agent's end. */
static bool
is_under_way(const struct work *work, const json_t *turn)
{
	return field(turn, "ended") == 0 &&
	    json_object_get(work->errand->at_work, json_get_text(turn, "chat")) != NULL;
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
	    (is_under_way(work, other) || field(other, "ended") > field(own, "began"));
}

/* Drops the oldest, but never the newest or one under way. Returns how many went. */
static size_t
drop_oldest(struct work *work, const json_t *turns, size_t wanted)
{
	size_t dropped = 0;

	for (size_t i = 0; dropped < wanted && i + 1 < json_array_size(turns); i++) {
		const json_t *turn = json_array_get(turns, i);

		if (!is_under_way(work, turn)) {
			vault_drop_turn(work->vault, field(turn, "id"));
			dropped++;
		}
	}
	return dropped;
}

static void
keep_within_bounds(struct work *work, const struct snapshot *now)
{
	uint64_t history =
	    MIB(json_get_integer(work->errand->agent->options->settings, "undo_history", 0));
	uint64_t present = snapshot_bytes(now);
	json_t *turns = vault_turns(work->vault);

	for (size_t i = 0; i < now->count; i++)
		present += sizeof(struct item_state) + strlen(now->items[i].path) + 1;
	if (json_array_size(turns) > MAX_TURNS)
		drop_oldest(work, turns, json_array_size(turns) - MAX_TURNS);
	json_decref(turns);
	/* Sweeping is slow, so it frees enough to last a while. */
	bool goes_on = vault_bytes(work->vault) > present + history;
	while (goes_on) {
		vault_sweep(work->vault);
		turns = vault_turns(work->vault);
		goes_on = vault_bytes(work->vault) > present + history * 3 / 4 &&
		    drop_oldest(work, turns, json_array_size(turns) / 8 + 1) > 0;
		json_decref(turns);
	}
}

static void
discard(struct work *work)
{
	const json_t *turn = last_turn(work);

	if (turn != NULL && field(turn, "ended") == 0)
		vault_drop_turn(work->vault, field(turn, "id"));
}

static void
begin(struct work *work)
{
	struct snapshot now = { 0 };

	discard(work);
	vault_begin_turn(
	    work->vault, work->errand->chat, scan_workspace(&work->site, work->vault, NULL, &now));
	snapshot_clear(&now);
}

/* Fills `now` too. */
static void
find_changes(struct work *work, const json_t *turn, struct snapshot *now, struct changes *changes)
{
	struct snapshot start = { 0 };

	vault_get_snapshot(work->vault, field(turn, "before"), &start);
	scan_workspace(&work->site, work->vault, &start, now);
	changes_find(changes, &start, now, work->errand->claims);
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
		vault_fail(work->vault, &err);
		return;
	}
	find_changes(work, turn, &now, &changes);
	/* A command may have changed what no snapshot shows, so /undo must not skip its turn. */
	if (changes.before.count == 0 && json_object_size(changes.uncovered) == 0 &&
	    !json_get_bool(work->errand->claims, "ran_code", true)) {
		vault_drop_turn(work->vault, field(turn, "id"));
	} else {
		int64_t before = vault_put_snapshot(work->vault, &changes.before);

		vault_end_turn(work->vault, field(turn, "id"), before,
		    vault_put_snapshot(work->vault, &changes.after), changes.uncovered);
	}
	keep_within_bounds(work, &now);
	changes_clear(&changes);
	snapshot_clear(&now);
}

/* Snapshots show all that changed in a stretch of time, whichever chat did it. */
static void
share_out(struct work *work, const json_t *other, const struct changes *changes, enum fate *fates)
{
	struct snapshot theirs = { 0 };

	vault_get_snapshot(work->vault, field(other, "after"), &theirs);
	for (size_t i = 0; i < changes->after.count; i++) {
		const struct item *own = &changes->after.items[i];
		const struct item *also = snapshot_find(&theirs, own->path);
		bool is_theirs = also != NULL && also->state.is_claimed;

		if (is_theirs && !own->state.is_claimed)
			fates[i] = FATE_LEAVE;
		else if (fates[i] == FATE_RESTORE && own->state.kind != ITEM_FOLDER &&
		    (own->state.is_claimed ? is_theirs : also != NULL || is_under_way(work, other)))
			fates[i] = FATE_UNCERTAIN;
	}
	snapshot_clear(&theirs);
}

static enum fate *
decide_fates(struct work *work, const json_t *turn, const struct changes *changes)
{
	enum fate *fates = xcalloc(changes->before.count + 1, sizeof(*fates));
	json_t *other;
	size_t i;

	for (i = 0; i < changes->before.count; i++)
		fates[i] = field(turn, "ended") != 0 ? FATE_RESTORE : FATE_UNCERTAIN;
	json_array_foreach(work->turns, i, other)
		if (overlaps(work, turn, other))
			share_out(work, other, changes, fates);
	restore_check(&work->site, changes, fates);
	for (i = 0; i < changes->before.count; i++)
		if (fates[i] == FATE_UNCERTAIN && work->errand->reach == UNDO_ALL)
			fates[i] = FATE_RESTORE;
	return fates;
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
	vault_get_snapshot(work->vault, field(turn, "before"), &changes->before);
	vault_get_snapshot(work->vault, field(turn, "after"), &changes->after);
	if (changes->before.count != changes->after.count) {
		error_set(&err, ERR_FAILED, "the record of that turn is damaged");
		vault_fail(work->vault, &err);
	}
}

static json_t *
take_back_changes(struct work *work, const json_t *turn, const struct changes *changes)
{
	static const char *const lists[FATE_LEAVE + 1] = {
		[FATE_UNCERTAIN] = "uncertain", [FATE_EDITED] = "edited", [FATE_GUARDED] = "guarded"
	};
	enum fate *fates = decide_fates(work, turn, changes);
	bool refused = false;

	for (size_t i = 0; i < changes->before.count && work->errand->reach == UNDO_WHOLE; i++)
		refused |= fates[i] == FATE_UNCERTAIN || fates[i] == FATE_EDITED;

	json_t *report = refused ? json_build("{s:{}}", "counts")
				 : restore_apply(&work->site, work->vault, changes, fates);
	for (size_t i = 0; i < changes->before.count; i++)
		if (lists[fates[i]] != NULL)
			restore_report(
			    report, lists[fates[i]], changes->before.items[i].path, NULL);
	json_object_update_new(report,
	    json_build("{s:b, s:b, s:O*}", "refused", refused, "interrupted",
		field(turn, "ended") == 0, "uncovered", changes->uncovered));
	/* After a failure it stays, so that /undo can finish the job. */
	if (!refused &&
	    (json_object_get(report, "failed") == NULL || work->errand->reach != UNDO_WHOLE))
		vault_drop_turn(work->vault, field(turn, "id"));
	free(fates);
	return report;
}

static json_t *
take_back(struct work *work)
{
	const json_t *turn = last_turn(work);
	struct changes changes;
	json_t *report = NULL;

	if (turn == NULL)
		return json_null();
	load_changes(work, turn, &changes);
	if (!vault_has_failed(work->vault))
		report = take_back_changes(work, turn, &changes);
	changes_clear(&changes);
	return report;
}

static void
forget(struct work *work)
{
	json_t *turn, *other;
	size_t i, j;

	json_array_foreach(work->turns, i, turn) {
		bool is_evidence = false;

		if (!is_own(work, turn))
			continue;
		json_array_foreach(work->turns, j, other)
			is_evidence |= overlaps(work, turn, other);
		(is_evidence ? vault_disown_turn : vault_drop_turn)(work->vault, field(turn, "id"));
	}
	if (last_turn(work) != NULL)
		vault_sweep(work->vault);
}

json_t *
errand_run(const void *errand, struct error *err)
{
	static void (*const plain[])(struct work * work) = {
		[ERRAND_BEGIN] = begin,
		[ERRAND_DISCARD] = discard,
		[ERRAND_END] = end,
		[ERRAND_FORGET] = forget,
	};
	struct work work = { .errand = errand };
	const struct agent *agent = work.errand->agent;
	json_t *result = json_true();

	work.vault = vault_open(agent->options->state_dir, agent->root);
	work.turns = vault_turns(work.vault);
	if (site_open(&work.site, agent, err) == -1)
		vault_fail(work.vault, err);
	else if (work.errand->kind == ERRAND_TAKE_BACK)
		result = take_back(&work);
	else
		plain[work.errand->kind](&work);
	site_close(&work.site);
	json_decref(work.turns);
	if (vault_close(work.vault, err) == 0)
		return result;
	json_decref(result);
	return NULL;
}
