/*
 * What setup adds goes again together with the objects, files and folders that it leaves empty. So
 * the record names only the exceptions, those that were empty before, and is mostly not needed.
 */
#include "cli/setup/edit/drafts.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/log.h"
#include "lib/os/file.h"
#include "lib/os/folder.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define RECORD_FILE "setup.json"
/* Notes on a file or a folder. */
#define WAS_EMPTY "was_empty"
#define WAS_DANGLING "was_dangling"
#define MAX_FILE_BYTES MIB(64) /* Claude Code keeps its history beside its servers */

/* Without a record, all that is lost is an empty object, file or folder. */
static json_t *
record_load(const char *state_dir)
{
	char *path = state_dir != NULL ? path_join(state_dir, RECORD_FILE) : NULL;
	struct buf text = { 0 };
	struct error ignored;
	json_t *record = NULL;

	if (path != NULL && file_read(path, MAX_FILE_BYTES, &text, &ignored) == 0)
		record = json_parse(buf_text(&text), text.length, &ignored);
	buf_free(&text);
	free(path);
	if (json_is_object(record))
		return record;
	json_decref(record);
	return json_build("{}");
}

bool
drafts_have_record(const char *state_dir)
{
	json_t *record = record_load(state_dir);
	bool has_notes = json_object_size(record) > 0;

	json_decref(record);
	return has_notes;
}

static void
take_notes(struct draft *file, const json_t *kept)
{
	struct stat link;
	bool exists = file->loaded.st_mode != 0;
	bool is_link = lstat(file->path, &link) == 0 && S_ISLNK(link.st_mode);

	/* Notes on a file that has since been deleted say nothing about the next one. */
	file->notes = exists && json_is_object(kept) ? json_deep_copy(kept) : json_build("{}");
	if (exists && file->old.length == 0)
		json_object_set_new(file->notes, WAS_EMPTY, json_true());
	if (is_link && !exists)
		json_object_set_new(file->notes, WAS_DANGLING, json_true());
	file->must_stay = json_get_bool(file->notes, WAS_EMPTY, false) ||
	    (is_link && !json_get_bool(file->notes, WAS_DANGLING, false));
}

struct draft *
drafts_open(struct drafts *drafts, const char *path, const char *what, struct error *err)
{
	for (size_t i = 0; i < drafts->count; i++)
		if (text_equal(drafts->files[i].path, path))
			return &drafts->files[i];
	if (drafts->count == DRAFTS_MAX_FILES)
		abort();
	if (drafts->record == NULL)
		drafts->record = record_load(drafts->state_dir);
	struct draft file = { .real = path_resolve(path), .what = what };
	int status = 0;

	if (file.real == NULL)
		status = error_set(err, ERR_FAILED, "%s: cannot follow its links", path);
	else if (drafts->is_sample)
		status = 0;
	else if (stat(path, &file.loaded) == 0 && !S_ISREG(file.loaded.st_mode))
		status = error_set(err, ERR_FAILED, "%s: it is not a plain file", path);
	else if (file_read(path, MAX_FILE_BYTES, &file.old, err) == -1 &&
	    err->code != ERR_NOT_FOUND)
		status = -1;
	if (status == -1) {
		free(file.real);
		buf_free(&file.old);
		return NULL;
	}
	file.path = xstrdup(path);
	take_notes(&file, json_object_get(drafts->record, file.real));
	buf_append(&file.text, buf_text(&file.old), file.old.length);
	drafts->files[drafts->count] = file;
	return &drafts->files[drafts->count++];
}

bool
draft_is_pending(const struct draft *draft)
{
	return draft->old.length != draft->text.length ||
	    memcmp(buf_text(&draft->old), buf_text(&draft->text), draft->old.length) != 0;
}

static bool
is_deletion(const struct draft *draft)
{
	return draft->text.length == 0 && !draft->must_stay;
}

const char *
draft_outcome(const struct draft *draft)
{
	if (!draft_is_pending(draft))
		return "unchanged";
	if (draft->loaded.st_mode == 0)
		return "created";
	return is_deletion(draft) ? "deleted" : "changed";
}

static char *
nearest_folder(const char *path)
{
	char *folder = path_parent(path);

	while (access(folder, F_OK) == -1 && !text_equal(folder, "/")) {
		char *parent = path_parent(folder);

		free(folder);
		folder = parent;
	}
	return folder;
}

static bool
is_home(const char *folder)
{
	char *home = path_resolve(path_home());
	bool same = text_equal(folder, home);

	free(home);
	return same;
}

/* Before a file is created at `path`. */
static void
note_empty_folder(json_t *record, const char *path)
{
	char *folder = nearest_folder(path);
	DIR *listing = is_home(folder) ? NULL : opendir(folder);
	size_t count = 0;

	if (listing != NULL) {
		while (count < 3 && readdir(listing) != NULL)
			count++;
		closedir(listing);
		if (count < 3) /* . and .. */
			json_object_set_new(record, folder, json_build("{s:b}", WAS_EMPTY, true));
	}
	free(folder);
}

static bool
is_noted(const json_t *record, const char *folder)
{
	return json_object_get(record, folder) != NULL;
}

/* After the file at `path` is gone. */
static void
remove_empty_folders(const json_t *record, const char *path)
{
	char *folder = nearest_folder(path);

	while (!is_home(folder) && !is_noted(record, folder) && rmdir(folder) == 0) {
		char *parent = path_parent(folder);

		free(folder);
		folder = parent;
	}
	free(folder);
}

/* Replacing a read-only file would succeed even so, against the person's wish. */
static int
check(const struct draft *draft, struct error *err)
{
	bool exists = draft->loaded.st_mode != 0;
	char *folder = nearest_folder(draft->real);
	const char *refused = NULL;

	if (exists && access(draft->real, W_OK) == -1)
		refused = draft->real;
	else if ((!exists || is_deletion(draft)) && access(folder, W_OK) == -1)
		refused = folder;
	if (refused != NULL)
		error_set(err, ERR_FAILED, "%s: cannot write it: %s", refused, strerror(errno));
	free(folder);
	return refused != NULL ? -1 : 0;
}

/* The client may be running, and saving to the same file. */
static int
update(const char *real, const struct buf *text, const struct stat *expected, struct error *err)
{
	char *folder = path_parent(real);
	int opened = folder_open_nofollow(folder, strlen(folder), false);
	int status = opened == -1
	    ? error_set(err, ERR_FAILED, "%s: cannot open it: %s", folder, strerror(errno))
	    : file_update(opened, real, text, expected, err);

	if (opened != -1)
		close(opened);
	free(folder);
	return status;
}

static int
create(const char *real, const struct buf *text, mode_t mode, struct error *err)
{
	char *folder = path_parent(real);
	int status = file_make_folders(folder, 0700, err);

	free(folder);
	return status == -1 ? -1 : file_replace(real, text->data, text->length, mode, err);
}

static int
apply(const struct draft *draft, struct error *err)
{
	if (draft->loaded.st_mode == 0)
		return create(draft->real, &draft->text, 0600, err);
	if (!is_deletion(draft))
		return update(draft->real, &draft->text, &draft->loaded, err);
	if (unlink(draft->real) == -1)
		return error_set(
		    err, ERR_FAILED, "%s: cannot delete it: %s", draft->real, strerror(errno));
	return 0;
}

static void
take_back(const struct drafts *drafts, const struct draft *draft)
{
	struct error err;

	if (draft->loaded.st_mode == 0) {
		unlink(draft->real);
		remove_empty_folders(drafts->record, draft->real);
	} else if ((is_deletion(draft)
			   ? create(draft->real, &draft->old, draft->loaded.st_mode & 0777, &err)
			   : update(draft->real, &draft->old, NULL, &err)) == -1) {
		log_line("a change could not be taken back: %s", err.message);
	}
}

/* A folder's note is needed for as long as a file of ours, or the record itself, may lie in it. */
static void
forget_empty_folders(json_t *record)
{
	const char *path;
	json_t *notes;
	void *next;

	json_object_foreach_safe(record, next, path, notes) {
		json_t *still = json_build("{}");
		char *inside = path_join(path, "any");

		note_empty_folder(still, inside);
		if (access(path, F_OK) == -1 || (path_is_folder(path) && is_noted(still, path)))
			json_object_del(record, path);
		free(inside);
		json_decref(still);
	}
}

/* The record's own folder may be among those that it names, so the old one goes first. */
static void
record_save(const struct drafts *drafts)
{
	char *named = path_join(drafts->state_dir, RECORD_FILE), *path = path_resolve(named);
	struct buf text = { 0 };
	struct error err;

	if (path != NULL && unlink(path) == 0)
		remove_empty_folders(drafts->record, path);
	forget_empty_folders(drafts->record);
	if (path != NULL && json_object_size(drafts->record) > 0) {
		note_empty_folder(drafts->record, path);
		char *json = json_format(drafts->record);
		buf_printf(&text, "%s\n", json);
		free(json);
		if (create(path, &text, 0600, &err) == -1)
			log_line(
			    "%s; so --remove may also take out what is empty now", err.message);
	}
	buf_free(&text);
	free(path);
	free(named);
}

static void
record_draft(struct drafts *drafts, const struct draft *draft)
{
	/* Once the hooks are out, the MCP entry may still need the notes. */
	bool has_ours = !drafts->is_removal || strstr(buf_text(&draft->text), "signalbox") != NULL;

	if (has_ours && json_object_size(draft->notes) > 0)
		json_object_set(drafts->record, draft->real, draft->notes);
	else
		json_object_del(drafts->record, draft->real);
	if (is_deletion(draft))
		remove_empty_folders(drafts->record, draft->real);
}

int
drafts_save(struct drafts *drafts, struct error *err)
{
	const struct draft *pending[DRAFTS_MAX_FILES];
	size_t count = 0;

	for (size_t i = 0; i < drafts->count; i++)
		if (draft_is_pending(&drafts->files[i]))
			pending[count++] = &drafts->files[i];
	for (size_t i = 0; i < count; i++) {
		if (check(pending[i], err) == -1)
			return -1;
		if (pending[i]->loaded.st_mode == 0)
			note_empty_folder(drafts->record, pending[i]->real);
	}
	for (size_t i = 0; i < count; i++) {
		if (apply(pending[i], err) == 0)
			continue;
		while (i > 0)
			take_back(drafts, pending[--i]);
		return -1;
	}
	for (size_t i = 0; i < count; i++)
		record_draft(drafts, pending[i]);
	if (count > 0 && drafts->state_dir != NULL)
		record_save(drafts);
	return 0;
}

void
drafts_clear(struct drafts *drafts)
{
	for (size_t i = 0; i < drafts->count; i++) {
		struct draft *draft = &drafts->files[i];

		free(draft->path);
		free(draft->real);
		buf_free(&draft->old);
		buf_free(&draft->text);
		json_decref(draft->notes);
	}
	json_decref(drafts->record);
	*drafts = (struct drafts){ 0 };
}
