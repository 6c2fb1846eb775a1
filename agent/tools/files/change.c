#include "agent/tools/files/change.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/mask/masks.h"
#include "agent/tools/common.h"
#include "agent/tools/files/hard_links.h"
#include "agent/tools/files/nofollow.h"
#include "agent/tools/files/observer.h"
#include "agent/unsaved.h"
#include "lib/format/diff.h"
#include "lib/format/encoding.h"
#include "lib/os/path.h"
#include "protocol/facts.h"
#include "protocol/tools/files.h"

void
change_clear(struct change *change)
{
	free(change->path);
	buf_free(&change->old_bytes);
	buf_free(&change->new_bytes);
	buf_free(&change->old_text);
	buf_free(&change->new_text);
	buf_free(&change->quote);
	buf_free(&change->replacement);
}

char *
change_diff(const struct agent *agent, const struct change *change, size_t max)
{
	bool is_inside = path_is_within(change->path, agent->root) && !text_equal(agent->root, "/");
	char *name =
	    text_escaped(change->path + (is_inside ? strlen(agent->root) + 1 : 0), PATH_MAX);
	struct buf diff = { 0 };

	buf_printf(
	    &diff, "--- %s\n+++ %s\n", change->before.st_mode == 0 ? "/dev/null" : name, name);
	diff_unified(&diff, &change->old_text, &change->new_text, max);
	free(name);
	return buf_take(&diff);
}

static int
read_old(struct change *change, struct error *err)
{
	buf_truncate(&change->old_bytes, 0);
	change->has_old_bytes = nofollow_read(change->path, &change->old_bytes, err) == 0;
	return change->has_old_bytes ? 0 : -1;
}

struct file_version
change_old_version(const struct change *change)
{
	return change->has_old_bytes
	    ? version_of_bytes(buf_text(&change->old_bytes), change->old_bytes.length)
	    : version_of_status(&change->before);
}

char *
change_current_version(struct agent *agent, const json_t *arguments)
{
	struct error ignored;
	struct change change = {
		.path = tools_open_path(agent, NULL, json_get_text(arguments, "path"), &ignored),
	};

	if (change.path != NULL && lstat(change.path, &change.before) == 0)
		read_old(&change, &ignored);
	char *version = xstrdup(change_old_version(&change).text);
	change_clear(&change);
	return version;
}

int
change_decode(struct change *change, struct error *err)
{
	const char *encoding = json_get_text(change->arguments, "encoding");

	if (change->kind == CHANGE_EDIT)
		return 0;
	if ((change->before.st_mode != 0 && !change->has_old_bytes &&
		read_old(change, err) == -1) ||
	    encoding_decode(encoding, &change->old_bytes, &change->old_text, err) == -1)
		return -1;
	return encoding_decode(encoding, &change->new_bytes, &change->new_text, err);
}

/* A file that is missing, or is no text, has no secret that a mask could stand for. */
static int
restore_content(const struct agent *agent, struct change *change, struct error *err)
{
	struct buf text = { 0 };
	struct error ignored;

	if (change->has_old_bytes ||
	    (change->before.st_mode != 0 && read_old(change, &ignored) == 0))
		encoding_decode(json_get_text(change->arguments, "encoding"), &change->old_bytes,
		    &text, &ignored);
	int status = masks_restore(
	    agent, &text, json_object_get(change->arguments, "content"), &change->replacement, err);

	buf_free(&text);
	return status;
}

static int
plan_write(const struct agent *agent, struct change *change, struct error *err)
{
	const json_t *content = json_object_get(change->arguments, "content");
	bool has_masks = masks_are_in(content);

	if (change->kind == CHANGE_APPEND && change->before.st_mode != 0 &&
	    read_old(change, err) == -1)
		return -1;
	size_t kept = change->old_bytes.length;

	buf_append(&change->new_bytes, buf_text(&change->old_bytes), kept);
	if ((has_masks && restore_content(agent, change, err) == -1) ||
	    encoding_append(json_get_text(change->arguments, "encoding"),
		has_masks ? buf_text(&change->replacement) : json_string_value(content),
		has_masks ? change->replacement.length : json_string_length(content),
		&change->new_bytes, err) == -1)
		return error_set(err, err->code, "%s: %s", change->path, err->message);
	change->bytes_written = change->new_bytes.length - kept;
	return 0;
}

/* Points `*text` at `kept`, if that argument of an edit holds masks. */
static int
restore_argument(const struct agent *agent, const struct change *change, const char *name,
    struct buf *kept, const char **text, struct error *err)
{
	const json_t *argument = json_object_get(change->arguments, name);

	if (!masks_are_in(argument))
		return 0;
	if (masks_restore(agent, &change->old_text, argument, kept, err) == -1)
		return error_set(err, err->code, "%s: %s", change->path, err->message);
	*text = buf_text(kept);
	return 0;
}

/* Decoding by the mark's own byte order keeps the mark, as U+FEFF, through the edit. */
static int
plan_edit(const struct agent *agent, struct change *change, struct error *err)
{
	change->edit = (struct edit){
		.old_text = json_get_text(change->arguments, "old_text"),
		.new_text = json_get_text(change->arguments, "new_text"),
		.replace_all = json_get_bool(change->arguments, "replace_all", false),
		.max_bytes = FILE_MAX_BYTES,
	};
	if (read_old(change, err) == -1)
		return error_set(err, ERR_FAILED, "%s%s", err->message,
		    err->code == ERR_NOT_FOUND ? "; agent_write_file creates files" : "");

	const char *encoding = encoding_of_unicode(&change->old_bytes);
	if (encoding_decode(encoding, &change->old_bytes, &change->old_text, err) == -1)
		return error_set(err, err->code,
		    "%s: %s. agent_edit_file takes Unicode text alone; agent_read_file and agent_write_file take an encoding",
		    change->path, err->message);
	if (restore_argument(
		agent, change, "old_text", &change->quote, &change->edit.old_text, err) == -1 ||
	    restore_argument(agent, change, "new_text", &change->replacement,
		&change->edit.new_text, err) == -1 ||
	    edit_apply(&change->edit, &change->old_text, &change->new_text, err) == -1)
		return -1;
	return encoding_append(encoding, buf_text(&change->new_text), change->new_text.length,
	    &change->new_bytes, err);
}

/* An edit has no such argument, and names the missing file by itself. */
static bool
may_create_folders(const struct change *change)
{
	return json_get_bool(change->arguments, "create_dirs", true);
}

static int
locate(const struct agent *agent, const struct job *job, bool is_edit, const json_t *arguments,
    struct change *change, struct error *err)
{
	const char *path = json_get_text(arguments, "path");

	*change = (struct change){ .arguments = arguments, .kind = CHANGE_EDIT };
	if (!is_edit)
		change->kind =
		    json_get_bool(arguments, "append", false) ? CHANGE_APPEND : CHANGE_OVERWRITE;
	if (!is_edit && text_ends_with(path, "/"))
		return error_set(
		    err, ERR_BAD_REQUEST, "%s names a directory; add the file's name", path);
	change->path = tools_open_path(agent, job, path, err);
	return change->path != NULL ? 0 : -1;
}

static int
plan(const struct agent *agent, struct change *change, struct error *err)
{
	if (nofollow_check_writable(
		change->path, may_create_folders(change), &change->before, err) == -1 ||
	    hard_links_check(agent, change->path, &change->before, err) == -1 ||
	    (change->kind == CHANGE_EDIT ? plan_edit : plan_write)(agent, change, err) == -1)
		return -1;
	if (change->new_bytes.length <= FILE_MAX_BYTES)
		return 0;
	return error_set(err, ERR_FAILED,
	    "%s would be too large: the limit is %zu MiB; write it with a command", change->path,
	    FILE_MAX_BYTES >> 20);
}

int
change_plan(const struct agent *agent, bool is_edit, const json_t *arguments, struct change *change,
    struct error *err)
{
	return locate(agent, NULL, is_edit, arguments, change, err) == -1
	    ? -1
	    : plan(agent, change, err);
}

/* A log that goes on growing would otherwise make an append ask for ever. */
static bool
preview_holds(const struct change *change, const char *shown)
{
	return text_equal(change_old_version(change).text, shown) ||
	    (change->kind == CHANGE_APPEND && change->has_old_bytes &&
		version_has_grown(shown, &change->old_bytes));
}

static int
write_file(const struct change *change, bool rests_on_old, struct error *err)
{
	if (change->kind == CHANGE_APPEND)
		return nofollow_append(change->path,
		    buf_text(&change->new_bytes) + change->old_bytes.length, change->bytes_written,
		    may_create_folders(change), err);
	return nofollow_update(change->path, &change->new_bytes,
	    rests_on_old ? &change->before : NULL, may_create_folders(change), err);
}

/* Returns 1 if the operator was shown another change than this would be. */
static int
make_locked(struct agent *agent, const struct job *job, struct change *change, struct error *err)
{
	const struct file_observer *observer = observer_find(agent, job);
	const char *shown = json_get_text(job_message(job), "version");
	bool rests_on_old = change->kind == CHANGE_EDIT || shown != NULL || observer != NULL ||
	    masks_are_in(json_object_get(change->arguments, "content"));
	struct error ignored;

	if (plan(agent, change, err) == -1)
		return -1;
	if (rests_on_old && !change->has_old_bytes && change->before.st_mode != 0)
		read_old(change, &ignored);
	if (observer != NULL && observer->check(observer->arg, change, err) == -1)
		return -1;
	if (shown != NULL && !preview_holds(change, shown))
		return 1;
	if (unsaved_check(agent->options->state_dir, change->path, err) == -1 ||
	    write_file(change, rests_on_old, err) == -1)
		return -1;
	if (observer != NULL)
		observer->changed(observer->arg, change);
	return 0;
}

bool
change_make(struct agent *agent, struct job *job, bool is_edit, const json_t *arguments,
    struct change *change)
{
	struct error err;
	int lock = -1, status = -1;

	if (locate(agent, job, is_edit, arguments, change, &err) == 0 &&
	    nofollow_lock(change->path, &lock, &err) == 0)
		status = make_locked(agent, job, change, &err);
	if (lock != -1)
		close(lock);
	if (status == 1)
		job_answer(job, json_build("{s:{s:b}}", "facts", FACT_PREVIEW, false));
	else if (status == -1 && err.code == ERR_BUSY)
		job_retry(job, &err);
	else if (status == -1)
		tools_finish(job, NULL, &err);
	return status == 0;
}
