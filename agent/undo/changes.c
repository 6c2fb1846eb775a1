#include "agent/undo/changes.h"

#include "agent/undo/losses.h"

struct comparison {
	struct changes *changes;
	const struct snapshot *start, *end;
};

struct merge {
	struct changes *out;
	const struct changes *sum, *step;
};

void
changes_init(struct changes *changes)
{
	*changes = (struct changes){ .uncovered = json_object(), .losses = json_object() };
}

void
changes_clear(struct changes *changes)
{
	snapshot_clear(&changes->before);
	snapshot_clear(&changes->after);
	json_decref(changes->uncovered);
	json_decref(changes->losses);
}

void
changes_add(struct changes *changes, const char *path, const struct item_state *before,
    const struct item_state *after)
{
	snapshot_add(&changes->before, path, before);
	snapshot_add(&changes->after, path, after);
}

void
changes_note_uncovered(struct changes *changes, const char *path, const char *reason)
{
	json_t *name = json_text(path);

	if (json_object_size(changes->uncovered) < CHANGES_MAX_NAMED)
		json_object_set_new(changes->uncovered, json_string_value(name), json_text(reason));
	json_decref(name);
}

/* Even `git status` touches .git, so that counts only when it comes or goes. */
static bool
differs(const struct item_state *before, const struct item_state *after)
{
	if (item_is_covered(before) || before->kind != after->kind)
		return !item_is_same(before, after);
	return before->kind != ITEM_GIT && !item_is_untouched(before, after);
}

static void
compare(
    void *arg, const char *path, const struct item_state *before, const struct item_state *after)
{
	static const char *const reasons[] = {
		[ITEM_IGNORED] = "ignored",
		[ITEM_HUGE] = "over 10 MiB",
		[ITEM_GIT] = "git's data",
		[ITEM_OTHER] = "no copy could be kept",
	};
	const struct comparison *comparison = arg;
	const struct item *cause = NULL;

	if (!differs(before, after))
		return;
	if (((before->marks & MARK_FOLLOWED) == 0 || !item_is_covered(after)) &&
	    (cause = snapshot_find_uncovered(comparison->start, path)) == NULL)
		cause = snapshot_find_uncovered(comparison->end, path);
	if (cause == NULL)
		changes_add(comparison->changes, path, before, after);
	else if (cause->state.kind != ITEM_GUARDED)
		changes_note_uncovered(
		    comparison->changes, cause->path, reasons[cause->state.kind]);
}

void
changes_find(struct changes *changes, const struct snapshot *start, const struct snapshot *end)
{
	snapshot_join(start, end, compare, &(struct comparison){ changes, start, end });
	losses_find(changes->losses, start, end);
}

static void
merge_path(
    void *arg, const char *path, const struct item_state *first, const struct item_state *second)
{
	const struct merge *merge = arg;
	const struct item *earlier = snapshot_find(&merge->sum->after, path);
	const struct item *later = snapshot_find(&merge->step->after, path);

	if (later == NULL) {
		changes_add(merge->out, path, first, &earlier->state);
		return;
	}
	struct item_state after = later->state;

	if (earlier == NULL) {
		first = second;
	} else if (item_is_same(&earlier->state, second)) {
		after.marks |= earlier->state.marks & (MARK_EDITED | MARK_UNCERTAIN);
		after.marks &= earlier->state.marks | ~MARK_WRITTEN;
	} else {
		losses_add(merge->out->losses, first);
		after.marks |= MARK_EDITED;
		first = second;
	}
	if (!item_is_same(first, &after))
		changes_add(merge->out, path, first, &after);
}

void
changes_merge(struct changes *sum, const struct changes *step)
{
	struct changes out = { .uncovered = json_incref(sum->uncovered),
		.losses = json_incref(sum->losses) };
	const char *path;
	json_t *reason;

	snapshot_join(&sum->before, &step->before, merge_path, &(struct merge){ &out, sum, step });
	json_object_foreach(step->uncovered, path, reason)
		changes_note_uncovered(&out, path, json_string_value(reason));
	json_object_update(out.losses, step->losses);
	changes_clear(sum);
	*sum = out;
}
