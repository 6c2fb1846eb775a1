#include "agent/undo/changes.h"

#include <string.h>

static const struct item_state absent = { .kind = ITEM_ABSENT };

/* Whether either snapshot leaves the path out. If so, the report will say why. */
static bool
note_uncovered(struct changes *changes, const struct snapshot *start, const struct snapshot *end,
    const char *path)
{
	static const char *const reasons[] = {
		[ITEM_IGNORED] = "ignored",
		[ITEM_HUGE] = "over 10 MiB",
		[ITEM_GIT] = "git's data",
		[ITEM_OTHER] = "no copy could be kept",
	};
	const struct item *cause = snapshot_find_uncovered(start, path);

	if (cause == NULL && (cause = snapshot_find_uncovered(end, path)) == NULL)
		return false;
	json_t *name = json_text(cause->path);
	if (cause->state.kind != ITEM_GUARDED &&
	    json_object_size(changes->uncovered) < CHANGES_MAX_NAMED)
		json_object_set_new(changes->uncovered, json_string_value(name),
		    json_string(reasons[cause->state.kind]));
	json_decref(name);
	return true;
}

/* Even `git status` touches .git, so that counts only when it comes or goes. */
static bool
differs(const struct item_state *before, const struct item_state *after)
{
	if (item_is_covered(before) || before->kind != after->kind)
		return !item_is_same(before, after);
	return before->kind != ITEM_GIT && !item_is_untouched(before, after);
}

/* The written files, and the folders above them. */
static json_t *
index_written(const json_t *touched)
{
	json_t *index = json_object(), *file;
	size_t i;

	json_array_foreach(json_object_get(touched, "paths"), i, file) {
		char *path = xstrdup(json_string_value(file)), *slash;

		json_object_set_new(index, path, json_true());
		while ((slash = strrchr(path, '/')) != NULL) {
			*slash = '\0';
			json_object_set_new(index, path, json_true());
		}
		free(path);
	}
	return index;
}

void
changes_find(struct changes *changes, const struct snapshot *start, const struct snapshot *end,
    const json_t *touched)
{
	json_t *written = index_written(touched), *file;
	bool ran_code = json_get_bool(touched, "ran_code", true);
	size_t i = 0, j = 0;

	*changes = (struct changes){ .uncovered = json_object() };
	while (i < start->count || j < end->count) {
		int order = i == start->count ? 1
		    : j == end->count
		    ? -1
		    : snapshot_compare_paths(start->items[i].path, end->items[j].path);
		const char *path = order <= 0 ? start->items[i].path : end->items[j].path;
		const struct item_state *before = order <= 0 ? &start->items[i++].state : &absent;
		const struct item_state *after = order >= 0 ? &end->items[j++].state : &absent;

		if (!differs(before, after))
			continue;
		bool is_written = json_object_get(written, path) != NULL;
		if ((!is_written && !ran_code) || note_uncovered(changes, start, end, path))
			continue;
		snapshot_add(&changes->before, path, before);
		snapshot_add(&changes->after, path, after)->state.is_written = is_written;
	}
	/* No snapshot shows a write deep inside an ignored folder. */
	json_array_foreach(json_object_get(touched, "paths"), i, file)
		note_uncovered(changes, start, end, json_string_value(file));
	json_decref(written);
}

void
changes_clear(struct changes *changes)
{
	snapshot_clear(&changes->before);
	snapshot_clear(&changes->after);
	json_decref(changes->uncovered);
}
