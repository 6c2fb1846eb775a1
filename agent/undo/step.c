#include "agent/undo/step.h"

#include <inttypes.h>

#include "agent/undo/scan.h"
#include "lib/clock.h"
#include "lib/os/path.h"
#include "lib/text.h"

char *
step_stamp(const struct agent *agent, const char *path)
{
	char *absolute = path_join(agent->root, path);
	struct item_state state = { 0 };
	struct stat status;

	if (lstat(absolute, &status) == 0)
		state = item_from_stat(&status);
	free(absolute);
	return xasprintf("%" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64, state.inode, state.size,
	    state.modified_ns, state.changed_ns);
}

bool
step_is_live(const struct work *work, const json_t *row)
{
	const json_t *open = json_object_get(work->open, json_get_or_empty(row, "owner"));

	return open != NULL && undo_row_field(open, "number") == undo_row_field(row, "number");
}

/* Returns the number of a snapshot that holds the file, if there is one; or -1. */
static int64_t
save_file(struct work *work, struct snapshot *start, struct error *err)
{
	struct buf contents = { 0 };
	int status = 0;

	scan_file(&work->tree, work->request->path, start, &contents);

	const struct item *file = snapshot_find(start, work->request->path);
	if (file != NULL && file->state.kind == ITEM_HUGE)
		status = error_set(err, ERR_TOO_LARGE, "it is over the limit of %zu MiB",
		    TREE_SAVE_MAX_BYTES >> 20);
	else if (file != NULL && !item_is_covered(&file->state))
		status = error_set(err, ERR_FAILED, "it cannot be read");
	else if (file != NULL && item_has_contents(&file->state) &&
	    (status = undo_store_check_room(work->store, contents.length, err)) == 0)
		undo_store_put_contents(work->store, file->state.hash, &contents);
	buf_free(&contents);
	return status == 0 ? undo_store_put_snapshot(work->store, start) : -1;
}

/* Within a record, a change to a .gitignore covers or uncovers no file that is already there. */
static int64_t
save_workspace(struct work *work, bool is_first, struct snapshot *start, struct error *err)
{
	struct snapshot last = { 0 };

	if (!is_first)
		undo_store_get_snapshot(work->store, undo_store_latest(work->store), &last);

	int64_t id = scan_workspace(&work->tree, work->store, &last, 0, start, err);
	snapshot_clear(&last);
	return id;
}

json_t *
step_open(struct work *work, struct error *err)
{
	const struct undo_request *request = work->request;
	int64_t record = undo_store_find_record(work->store, request->owner, request->number);
	int64_t start_ms = clock_wall_ms();
	struct snapshot now = { 0 };
	int64_t start = request->path != NULL ? save_file(work, &now, err)
					      : save_workspace(work, record == 0, &now, err);

	snapshot_clear(&now);
	if (start == -1)
		return NULL;
	if (record == 0)
		record = undo_store_add_record(work->store, request->owner, request->number);
	return json_integer(
	    undo_store_add_step(work->store, record, request->path, start, start_ms));
}

json_t *
step_discard(struct work *work, struct error *err UNUSED)
{
	undo_store_drop_step(work->store, work->request->step);
	return json_true();
}

static bool
is_passed_over(const struct item *item)
{
	return item != NULL && (item->state.kind == ITEM_IGNORED || item->state.kind == ITEM_HUGE);
}

/* A file that the record has stays covered, though it is ignored or has grown large. */
static void
follow_recorded(struct work *work, const struct snapshot *recorded, struct snapshot *start,
    struct snapshot *end)
{
	struct buf contents = { 0 };

	for (size_t i = 0; i < recorded->count; i++) {
		const struct item *known = &recorded->items[i];
		struct item *before = (struct item *)snapshot_find(start, known->path);
		struct item *after = (struct item *)snapshot_find(end, known->path);

		if (known->state.kind != ITEM_FILE || before == NULL ||
		    !item_is_untouched(&known->state, &before->state) ||
		    (!is_passed_over(before) && !is_passed_over(after)))
			continue;
		before->state = known->state;
		before->state.marks = MARK_FOLLOWED;
		if (is_passed_over(after))
			after->state = item_is_untouched(&known->state, &after->state)
			    ? known->state
			    : tree_read_path(&work->tree, known->path, &contents);
	}
	buf_free(&contents);
}

/* Whether another step that is still open may have written the file. */
static bool
is_contested(const struct work *work, const json_t *steps, const json_t *step, const char *path)
{
	for (size_t i = 0; i < json_array_size(steps); i++) {
		const json_t *other = json_array_get(steps, i);
		const char *written = json_get_text(other, "path");

		if (other != step && step_is_live(work, other) &&
		    (written == NULL || text_equal(written, path)))
			return true;
	}
	return false;
}

/*
 * Snapshots show all that changed while a command ran, whoever did it. After a failure, the step
 * may also have stayed open for longer than its command.
 */
static void
attribute(struct work *work, const json_t *steps, const json_t *step, struct changes *changes)
{
	struct snapshot before = changes->before, after = changes->after, others = { 0 };

	changes->before = changes->after = others;
	undo_store_get_snapshot(work->store, undo_row_field(step, "others"), &others);
	for (size_t i = 0; i < after.count; i++) {
		struct item *own = &after.items[i];
		const struct item *theirs = snapshot_find(&others, own->path);

		if (theirs != NULL && (theirs->state.marks & MARK_WRITTEN) != 0 &&
		    item_is_same(&theirs->state, &own->state))
			continue;
		if (own->state.kind != ITEM_FOLDER &&
		    (theirs != NULL || work->request->failure != NULL ||
			is_contested(work, steps, step, own->path)))
			own->state.marks |= MARK_UNCERTAIN;
		changes_add(changes, own->path, &before.items[i].state, &own->state);
	}
	snapshot_clear(&before);
	snapshot_clear(&after);
	snapshot_clear(&others);
}

static void
mark_written(const struct work *work, const char *path, struct changes *changes)
{
	char *stamp = step_stamp(work->tree.agent, path);
	bool is_edited = work->request->stamp != NULL && !text_equal(stamp, work->request->stamp);

	for (size_t i = 0; i < changes->after.count; i++) {
		struct item_state *state = &changes->after.items[i].state;

		state->marks =
		    MARK_WRITTEN | (is_edited && state->kind != ITEM_FOLDER ? MARK_EDITED : 0);
	}
	free(stamp);
}

static void
keep_later(
    void *out, const char *path, const struct item_state *earlier, const struct item_state *later)
{
	snapshot_add(out, path, later->kind != ITEM_ABSENT || later->marks != 0 ? later : earlier);
}

void
step_tell_others(struct work *work, const struct snapshot *changed)
{
	json_t *steps = undo_store_steps(work->store), *step;
	size_t i;

	json_array_foreach(steps, i, step) {
		struct snapshot earlier = { 0 }, others = { 0 };

		if (json_get_text(step, "path") != NULL || changed->count == 0)
			continue;
		undo_store_get_snapshot(work->store, undo_row_field(step, "others"), &earlier);
		snapshot_join(&earlier, changed, keep_later, &others);
		undo_store_set_others(work->store, undo_row_field(step, "id"),
		    undo_store_put_snapshot(work->store, &others));
		snapshot_clear(&earlier);
		snapshot_clear(&others);
	}
	json_decref(steps);
}

static int
close_step(struct work *work, const json_t *steps, const json_t *step, struct record *record,
    struct error *err)
{
	const char *path = json_get_text(step, "path");
	struct snapshot start = { 0 }, end = { 0 };
	struct buf contents = { 0 };
	struct changes changes;
	int status = 0;

	changes_init(&changes);
	undo_store_get_snapshot(work->store, undo_row_field(step, "start"), &start);
	undo_store_drop_step(work->store, undo_row_field(step, "id"));
	if (path != NULL) {
		scan_file(&work->tree, path, &end, &contents);
		changes_find(&changes, &start, &end);
		mark_written(work, path, &changes);
	} else if (scan_workspace(&work->tree, work->store, &start,
		       undo_row_field(step, "start_ms"), &end, err) != -1) {
		follow_recorded(work, &record->changes.after, &start, &end);
		changes_find(&changes, &start, &end);
		attribute(work, steps, step, &changes);
	} else {
		status = -1;
	}
	step_tell_others(work, &changes.after);
	changes_merge(&record->changes, &changes);
	changes_clear(&changes);
	snapshot_clear(&start);
	snapshot_clear(&end);
	buf_free(&contents);
	return status;
}

/* Those of the record's steps whose `column` has that value. */
static int
close_steps(
    struct work *work, struct record *record, const char *column, int64_t value, struct error *err)
{
	json_t *steps = undo_store_steps(work->store), *step;
	int status = 0;
	size_t i;

	json_array_foreach(steps, i, step)
		if (undo_row_field(step, column) == value &&
		    close_step(work, steps, step, record, err) == -1)
			status = -1;
	json_decref(steps);
	return status;
}

json_t *
step_close(struct work *work, struct error *err)
{
	const struct undo_request *request = work->request;
	struct record record;

	undo_store_get_record(work->store,
	    undo_store_find_record(work->store, request->owner, request->number), &record);

	int status = close_steps(work, &record, "id", request->step, err);
	undo_store_put_record(work->store, &record);
	changes_clear(&record.changes);
	return status == 0 ? json_true() : NULL;
}

int
step_close_all(struct work *work, struct record *record, struct error *err)
{
	return close_steps(work, record, "record", record->id, err);
}
