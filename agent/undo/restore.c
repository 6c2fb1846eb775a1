#include "agent/undo/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"

struct restoring {
	struct site *site;
	struct vault *vault;
	struct buf contents;
	json_t *report;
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
parent_comes_back(const struct changes *changes, const enum fate *fates, const char *path)
{
	const char *slash = strrchr(path, '/');
	char *parent = xstrndup(path, slash != NULL ? (size_t)(slash - path) : 0);
	const struct item *item = snapshot_find(&changes->before, parent);

	free(parent);
	return item != NULL && item->state.kind == ITEM_FOLDER &&
	    fates[item - changes->before.items] <= FATE_UNCERTAIN;
}

/* A folder is looked at before what is in it, so its fate is known by then. */
void
restore_check(struct site *site, const struct changes *changes, enum fate *fates)
{
	struct buf contents = { 0 };

	for (size_t i = 0; i < changes->before.count; i++) {
		const char *path = changes->before.items[i].path, *name;
		int folder = site_parent(site, path, &name);
		struct item_state now = { .kind = ITEM_ABSENT };

		if (folder != -1)
			now = site_read(folder, name, &contents);
		if (fates[i] == FATE_LEAVE || item_is_same(&now, &changes->before.items[i].state))
			fates[i] = FATE_LEAVE;
		else if (site_guards(site, path))
			fates[i] = FATE_GUARDED;
		else if (!item_is_same(&now, &changes->after.items[i].state) ||
		    (folder == -1 && !parent_comes_back(changes, fates, path)))
			fates[i] = FATE_EDITED;
	}
	buf_free(&contents);
}

static int
set_folder_mode(struct site *site, const char *path, mode_t mode)
{
	const char *name;
	int parent = site_parent(site, path, &name);
	int folder = parent != -1 ? site_descend(parent, name) : -1;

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

static const char *
put_contents(
    struct restoring *restoring, int folder, const char *name, const struct item_state *state)
{
	uint8_t hash[SNAPSHOT_HASH_BYTES];
	struct file_attributes wanted = { state->kind == ITEM_LINK ? S_IFLNK : state->mode,
		state->owner, state->group };

	vault_get_contents(restoring->vault, state->hash, &restoring->contents);
	site_hash(&restoring->contents, hash);
	if (memcmp(hash, state->hash, sizeof(hash)) != 0)
		return "its copy is damaged";
	return file_replace_at(folder, name, buf_text(&restoring->contents),
		   restoring->contents.length, &wanted) == -1
	    ? strerror(errno)
	    : NULL;
}

static void
take_away(struct restoring *restoring, const struct item *before, const struct item *after)
{
	bool is_folder = after->state.kind == ITEM_FOLDER;
	const char *name;

	if (after->state.kind == ITEM_ABSENT || (is_folder && before->state.kind == ITEM_FOLDER) ||
	    (!is_folder && item_has_contents(&before->state)))
		return;

	int folder = site_parent(restoring->site, after->path, &name);
	if (folder != -1 && unlinkat(folder, name, is_folder ? AT_REMOVEDIR : 0) == 0) {
		if (before->state.kind == ITEM_ABSENT)
			restore_report(restoring->report, "removed", after->path, NULL);
	} else if (errno == ENOTEMPTY) {
		set_folder_mode(restoring->site, after->path, after->state.mode);
		restore_report(restoring->report, "kept", after->path, NULL);
	} else {
		restore_report(restoring->report, "failed", after->path, strerror(errno));
	}
}

static void
put_back(struct restoring *restoring, const struct item *before, const struct item *after)
{
	const char *name, *cause = NULL;

	if (before->state.kind == ITEM_ABSENT)
		return;

	int folder = site_parent(restoring->site, before->path, &name);
	if (folder != -1 && item_has_contents(&before->state))
		cause = put_contents(restoring, folder, name, &before->state);
	else if (folder == -1 ||
	    (after->state.kind != ITEM_FOLDER &&
		(mkdirat(folder, name, 0700) == -1 ||
		    set_owner(folder, name, &before->state) == -1)))
		cause = strerror(errno);
	restore_report(
	    restoring->report, cause == NULL ? "restored" : "failed", before->path, cause);
}

/* Folders are made writable first and get their modes last, so that read-only ones come out right.
 */
json_t *
restore_apply(
    struct site *site, struct vault *vault, const struct changes *changes, const enum fate *fates)
{
	struct restoring restoring = { site, vault, .report = json_build("{s:{}}", "counts") };
	const struct item *before = changes->before.items, *after = changes->after.items;
	size_t count = changes->before.count;

	for (size_t i = 0; i < count; i++)
		if (fates[i] == FATE_RESTORE && after[i].state.kind == ITEM_FOLDER)
			set_folder_mode(site, after[i].path, after[i].state.mode | S_IRWXU);
	for (size_t i = count; i-- > 0;)
		if (fates[i] == FATE_RESTORE)
			take_away(&restoring, &before[i], &after[i]);
	for (size_t i = 0; i < count; i++)
		if (fates[i] == FATE_RESTORE)
			put_back(&restoring, &before[i], &after[i]);
	for (size_t i = count; i-- > 0;)
		if (fates[i] == FATE_RESTORE && before[i].state.kind == ITEM_FOLDER &&
		    set_folder_mode(site, before[i].path, before[i].state.mode) == -1)
			restore_report(restoring.report, "failed", before[i].path, strerror(errno));
	buf_free(&restoring.contents);
	return restoring.report;
}
