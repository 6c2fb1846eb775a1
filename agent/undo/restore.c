#include "agent/undo/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "agent/unsaved.h"
#include "lib/os/file.h"
#include "lib/os/path.h"

#define EDITED_MEANWHILE "it was edited meanwhile"

struct restore {
	struct tree *tree;
	struct undo_store *store;
	struct buf contents;
	json_t *report;
	struct error err;
};

void
restore_report(json_t *report, const char *list, const char *path, const char *cause)
{
	json_t *counts = json_object_get(report, "counts");
	json_int_t count = json_get_integer(counts, list, 0);

	if (count == 0)
		json_object_set_new(report, list, json_array());
	if (count < CHANGES_MAX_NAMED) {
		char *text = cause != NULL ? xasprintf("%s: %s", path, cause) : xstrdup(path);

		json_array_append_new(json_object_get(report, list), json_text(text));
		free(text);
	}
	json_object_set_new(counts, list, json_integer(count + 1));
}

static bool
parent_is_restored(
    const struct changes *changes, const enum change_status *statuses, const char *path)
{
	const char *slash = strrchr(path, '/');
	char *parent = xstrndup(path, slash != NULL ? (size_t)(slash - path) : 0);
	const struct item *item = snapshot_find(&changes->before, parent);

	free(parent);
	return item != NULL && item->state.kind == ITEM_FOLDER &&
	    statuses[item - changes->before.items] <= CHANGE_UNCERTAIN;
}

static bool
is_unsaved(const struct unsaved *unsaved, const struct tree *tree, const char *path)
{
	char *real_path = path_join(tree->agent->root, path);
	bool found = unsaved_has(unsaved, real_path);

	free(real_path);
	return found;
}

/* A folder is looked at before what is in it, so its status is known by then. */
void
restore_check(struct tree *tree, struct changes *changes, enum change_status *statuses)
{
	struct unsaved *unsaved = unsaved_load(tree->agent->options->state_dir);
	struct buf contents = { 0 };

	for (size_t i = 0; i < changes->before.count; i++) {
		const char *path = changes->before.items[i].path, *name;
		int folder = tree_parent(tree, path, &name);
		struct item_state now = { .kind = ITEM_ABSENT },
				  *after = &changes->after.items[i].state;

		if (folder != -1)
			now = tree_read(folder, name, TREE_SAVE_MAX_BYTES, &contents);
		if (statuses[i] == CHANGE_SKIPPED ||
		    item_is_same(&now, &changes->before.items[i].state))
			statuses[i] = CHANGE_SKIPPED;
		else if (tree_guards(tree, path))
			statuses[i] = CHANGE_GUARDED;
		else if (!item_is_same(&now, after) || is_unsaved(unsaved, tree, path) ||
		    (folder == -1 && !parent_is_restored(changes, statuses, path)))
			statuses[i] = CHANGE_EDITED;
		if (statuses[i] <= CHANGE_UNCERTAIN) {
			now.marks = after->marks;
			*after = now;
		}
	}
	buf_free(&contents);
	unsaved_free(unsaved);
}

static int
set_folder_mode(struct tree *tree, const char *path, mode_t mode)
{
	const char *name;
	int parent = tree_parent(tree, path, &name);
	int folder = parent != -1 ? tree_descend(parent, name) : -1;

	if (folder == -1)
		return -1;
	int status = fchmod(folder, mode);
	close(folder);
	return status;
}

/* Only root can give a file away, and nobody else needs to. */
static int
set_owner(int folder, const char *name, const struct item_state *state)
{
	return fchownat(folder, name, state->owner, state->group, AT_SYMLINK_NOFOLLOW) == 0 ||
		errno == EPERM || errno == EINVAL
	    ? 0
	    : -1;
}

/* Saving a large tree takes a while, in which the person may have gone on working. */
static bool
was_edited_meanwhile(int folder, const char *name, const struct item_state *checked)
{
	struct stat status;

	if (checked->kind == ITEM_FOLDER ||
	    fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == -1)
		return false;

	struct item_state now = item_from_stat(&status);
	return now.inode != checked->inode || now.size != checked->size ||
	    now.modified_ns != checked->modified_ns;
}

/* Restoring one name of a file with hard links restores them all. */
static bool
is_restored(struct restore *restore, int folder, const char *name, const struct item_state *wanted)
{
	struct item_state now = tree_read(folder, name, TREE_SAVE_MAX_BYTES, &restore->contents);

	return item_is_same(&now, wanted);
}

/*
 * file_update() keeps a file's ACL, its other names and the programs that write to it. But a name
 * that was linked to another file since the change must not lead the undo into that one.
 */
static bool
is_updatable(int folder, const char *name, const struct item_state *state, struct stat *status)
{
	return state->kind == ITEM_FILE &&
	    fstatat(folder, name, status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status->st_mode) &&
	    (status->st_mode & S_IWUSR) != 0 && (status->st_mode & ALLPERMS) == state->mode &&
	    status->st_uid == state->owner && status->st_gid == state->group &&
	    (status->st_nlink == 1 || status->st_ino == state->inode);
}

static const char *
update(struct restore *restore, int folder, const char *path, const struct stat *expected)
{
	char *real_path = path_join(restore->tree->agent->root, path);
	int status = file_update(folder, real_path, &restore->contents, expected, &restore->err);
	const char *cause = strstr(restore->err.message, ": ");

	free(real_path);
	return status == 0 ? NULL : cause != NULL ? cause + 2 : restore->err.message;
}

static const char *
put_contents(struct restore *restore, int folder, const char *name, const struct item *before,
    const struct item_state *now)
{
	const struct item_state *state = &before->state;
	uint8_t hash[SNAPSHOT_HASH_BYTES];
	struct file_attributes wanted = { state->kind == ITEM_LINK ? S_IFLNK : state->mode,
		state->owner, state->group };
	struct stat status;

	undo_store_get_contents(restore->store, state->hash, &restore->contents);
	tree_hash(&restore->contents, hash);
	if (memcmp(hash, state->hash, sizeof(hash)) != 0)
		return "its copy is damaged";
	if (was_edited_meanwhile(folder, name, now))
		return is_restored(restore, folder, name, state) ? NULL : EDITED_MEANWHILE;
	if (is_updatable(folder, name, state, &status))
		return update(restore, folder, before->path, &status);
	return file_replace_at(folder, name, buf_text(&restore->contents), restore->contents.length,
		   &wanted) == -1
	    ? strerror(errno)
	    : NULL;
}

static void
remove_item(struct restore *restore, const struct item *before, const struct item *after)
{
	bool is_folder = after->state.kind == ITEM_FOLDER;
	const char *name;

	if (after->state.kind == ITEM_ABSENT || (is_folder && before->state.kind == ITEM_FOLDER) ||
	    (!is_folder && item_has_contents(&before->state)))
		return;

	int folder = tree_parent(restore->tree, after->path, &name);
	if (folder != -1 && was_edited_meanwhile(folder, name, &after->state)) {
		restore_report(restore->report, "failed", after->path, EDITED_MEANWHILE);
	} else if (folder != -1 && unlinkat(folder, name, is_folder ? AT_REMOVEDIR : 0) == 0) {
		if (before->state.kind == ITEM_ABSENT)
			restore_report(restore->report, "removed", after->path, NULL);
	} else if (errno == ENOTEMPTY) {
		set_folder_mode(restore->tree, after->path, after->state.mode);
		restore_report(restore->report, "kept", after->path, NULL);
	} else {
		restore_report(restore->report, "failed", after->path, strerror(errno));
	}
}

static void
restore_item(struct restore *restore, const struct item *before, const struct item *after)
{
	const char *name, *cause = NULL;

	if (before->state.kind == ITEM_ABSENT)
		return;

	int folder = tree_parent(restore->tree, before->path, &name);
	if (folder != -1 && item_has_contents(&before->state))
		cause = put_contents(restore, folder, name, before, &after->state);
	else if (folder == -1 ||
	    (after->state.kind != ITEM_FOLDER &&
		(mkdirat(folder, name, 0700) == -1 ||
		    set_owner(folder, name, &before->state) == -1)))
		cause = strerror(errno);
	restore_report(restore->report, cause == NULL ? "restored" : "failed", before->path, cause);
}

/* Folders are made writable first and get their modes last, as some may be read-only. */
json_t *
restore_apply(struct tree *tree, struct undo_store *store, const struct changes *changes,
    const enum change_status *statuses)
{
	struct restore restore = { tree, store, .report = json_build("{s:{}}", "counts") };
	const struct item *before = changes->before.items, *after = changes->after.items;
	size_t count = changes->before.count;

	for (size_t i = 0; i < count; i++)
		if (statuses[i] == CHANGE_RESTORABLE && after[i].state.kind == ITEM_FOLDER)
			set_folder_mode(tree, after[i].path, after[i].state.mode | S_IRWXU);
	for (size_t i = count; i-- > 0;)
		if (statuses[i] == CHANGE_RESTORABLE)
			remove_item(&restore, &before[i], &after[i]);
	for (size_t i = 0; i < count; i++)
		if (statuses[i] == CHANGE_RESTORABLE)
			restore_item(&restore, &before[i], &after[i]);
	for (size_t i = count; i-- > 0;)
		if (statuses[i] == CHANGE_RESTORABLE && before[i].state.kind == ITEM_FOLDER &&
		    set_folder_mode(tree, before[i].path, before[i].state.mode) == -1)
			restore_report(restore.report, "failed", before[i].path, strerror(errno));
	buf_free(&restore.contents);
	return restore.report;
}
