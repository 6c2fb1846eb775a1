#include "agent/chat/calls/known_files.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "agent/chat/calls/named_files.h"
#include "agent/job.h"
#include "agent/tools/files/change.h"
#include "agent/tools/files/observer.h"
#include "lib/format/diff.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/chat.h"

struct file_use {
	struct file_observer observer;
	struct conversation *conv;
	char *tag;
	bool is_outdated; /* the file had changed since the model saw it */
	bool is_whole;    /* the model has seen all of it */
	char *path;       /* NULL until there is a version to store */
	struct file_version version, replaced;
	char *diff;
};

static const char *
task_of(const struct conversation *conv)
{
	return conv->task != NULL ? conv->task : "";
}

static void
note(struct file_use *use, const char *path, const struct file_version *version, bool is_whole)
{
	free(use->path);
	use->path = xstrdup(path);
	use->version = *version;
	use->is_whole = is_whole;
}

static void
on_read(void *use, const char *path, const struct file_version *version, bool is_whole)
{
	note(use, path, version, is_whole);
}

/* A subagent that has not seen the file itself works from what the chat's own model told it. */
static int
on_check(void *arg, const struct change *change, struct error *err)
{
	struct file_use *use = arg;
	const struct chat *chat = use->conv->chat;
	use->replaced = change_old_version(change);
	json_t *rows = db_query(chat->db, err,
	    "SELECT max(version IN (?4, ?5) AND is_current) AS is_seen, max(version = ?4 AND is_whole) AS is_whole"
	    " FROM known_files WHERE chat = ?1 AND path = ?2 AND task IN (?3, '')"
	    " GROUP BY task ORDER BY task DESC",
	    "sssss", chat->record.id, change->path, task_of(use->conv), use->replaced.text,
	    version_of_status(&change->before).text);
	const json_t *known = json_array_get(rows, 0);
	bool is_new = change->before.st_mode == 0;

	if (rows == NULL)
		return error_set(err, ERR_FAILED, "%s; nothing was written", err->message);
	use->is_outdated = !is_new && known != NULL && !json_get_integer(known, "is_seen", 0);
	use->is_whole = is_new || (!use->is_outdated && json_get_integer(known, "is_whole", 0));
	json_decref(rows);
	if (!use->is_outdated || change->kind != CHANGE_OVERWRITE)
		return 0;
	return error_set(err, ERR_CONFLICT,
	    "%s has changed since you last read or wrote it, so it was not overwritten; read it again, and keep those changes",
	    change->path);
}

static char *
diff_of_new_lines(const json_t *arguments)
{
	const json_t *content = json_object_get(arguments, "content");
	char *name = text_escaped(json_get_or_empty(arguments, "path"), PATH_MAX);
	struct buf nothing = { 0 }, text = { 0 }, diff = { 0 };

	buf_append(&text, json_string_value(content), json_string_length(content));
	buf_printf(&diff, "--- %s\t(not read, so its lines are not shown)\n+++ %s\n", name, name);
	diff_unified(&diff, &nothing, &text, CHANGE_PREVIEW_MAX_BYTES);
	buf_free(&text);
	free(name);
	return buf_take(&diff);
}

static bool
has_secret(struct agent *agent, const char *diff)
{
	json_t *text = json_text(diff), *masked = agent->job_filter->mask(agent, text, NULL, NULL);
	bool found = masked != NULL;

	json_decref(masked);
	json_decref(text);
	return found;
}

/* Another caller sees only old lines that it has read, and a read may have masked some. */
static char *
diff_of_write(const struct file_use *use, struct change *change)
{
	const struct chat *chat = use->conv->chat;
	bool is_operators = use->conv->turn->authority.is_operator &&
	    text_equal(chat->record.owner, CALLER_OPERATOR);
	struct error ignored;

	if ((use->is_whole || is_operators) &&
	    (change->has_old_bytes || change->before.st_mode == 0) &&
	    change_decode(change, &ignored) == 0) {
		char *diff = change_diff(chat->agent, change, CHANGE_PREVIEW_MAX_BYTES);

		if (is_operators || !has_secret(chat->agent, diff))
			return diff;
		free(diff);
	}
	return diff_of_new_lines(change->arguments);
}

/* An edit or an append on top of someone else's change does not make that change known. */
static void
on_changed(void *arg, struct change *change)
{
	struct file_use *use = arg;
	struct file_version version =
	    version_of_bytes(buf_text(&change->new_bytes), change->new_bytes.length);

	free(use->diff);
	use->diff = change->kind != CHANGE_EDIT ? diff_of_write(use, change) : NULL;
	if (!use->is_outdated)
		note(
		    use, change->path, &version, use->is_whole || change->kind == CHANGE_OVERWRITE);
}

struct file_use *
file_use_new(struct conversation *conv)
{
	struct file_use *use = xcalloc(1, sizeof(*use));

	use->conv = conv;
	use->tag = secret_new("", CHAT_TAG_LENGTH);
	use->observer = (struct file_observer){ .tag = use->tag,
		.read = on_read,
		.check = on_check,
		.changed = on_changed,
		.arg = use };
	LIST_INSERT_HEAD(&conv->chat->agent->file_observers, &use->observer, link);
	return use;
}

void
file_use_free(struct file_use *use)
{
	if (use == NULL)
		return;
	LIST_REMOVE(&use->observer, link);
	free(use->tag);
	free(use->path);
	free(use->diff);
	free(use);
}

const char *
file_use_tag(const struct file_use *use)
{
	return use->tag;
}

static int
add_version(const struct file_use *use, const char *version, bool is_whole, struct error *err)
{
	const struct chat *chat = use->conv->chat;

	return db_run(chat->db, err,
	    "INSERT INTO known_files VALUES (?1, ?2, ?3, ?4, ?5, 0)"
	    " ON CONFLICT DO UPDATE SET is_whole = is_whole OR ?5",
	    "ssssi", chat->record.id, task_of(use->conv), use->path, version, (int64_t)is_whole);
}

static int
store(const struct file_use *use, struct error *err)
{
	const struct chat *chat = use->conv->chat;

	if (db_begin(chat->db, err) == -1)
		return -1;
	int status = add_version(use, use->version.text, use->is_whole, err);
	if (status != -1 && use->replaced.text[0] != '\0')
		status = add_version(use, use->replaced.text, false, err);
	if (status != -1)
		status = db_run(chat->db, err,
		    "UPDATE known_files SET is_current = (version = ?4)"
		    " WHERE chat = ?1 AND path = ?2 AND task = ?3",
		    "ssss", chat->record.id, use->path, task_of(use->conv), use->version.text);
	return db_end(chat->db, status, err);
}

static void
remember(const struct file_use *use)
{
	struct chat *chat = use->conv->chat;
	struct error err;

	if (store(use, &err) == -1) {
		chat->store_failed = true;
		chat->store_error = err;
	}
}

const char *
file_use_succeeded(struct file_use *use)
{
	if (use->path != NULL)
		remember(use);
	return use->diff;
}

static bool
is_known(const struct conversation *conv, const char *path)
{
	struct error ignored;
	json_t *rows = db_query(conv->chat->db, &ignored,
	    "SELECT 1 FROM known_files WHERE chat = ? AND path = ? AND task IN (?, '') LIMIT 1",
	    "sss", conv->chat->record.id, path, task_of(conv));
	bool known = rows == NULL || json_array_size(rows) > 0;

	json_decref(rows);
	return known;
}

/*
 * `text` may show some of the file. Only if it holds all of it does it replace what was known, or
 * `wc -l FILE` would pass for reading it again.
 */
static void
note_shown(struct conversation *conv, const char *path, const char *text)
{
	struct file_use use = { .conv = conv };
	struct buf bytes = { 0 };
	struct stat info;

	if (lstat(path, &info) == -1 || !S_ISREG(info.st_mode))
		return;
	int fd = (size_t)info.st_size <= strlen(text)
	    ? open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
	    : -1;
	bool shows_all = fd != -1 && file_read_open(fd, strlen(text), &bytes) == 0 &&
	    memmem(text, strlen(text), buf_text(&bytes), bytes.length) != NULL;

	if (shows_all || !is_known(conv, path)) {
		use.path = xstrdup(path);
		use.version = shows_all ? version_of_bytes(buf_text(&bytes), bytes.length)
					: version_of_status(&info);
		remember(&use);
	}
	if (fd != -1)
		close(fd);
	buf_free(&bytes);
	free(use.path);
}

void
known_files_attached(struct conversation *conv, const char *path, const char *text)
{
	char *real = named_file_resolve(conv->chat->agent, conv->chat->agent->root, path);

	if (real != NULL)
		note_shown(conv, real, text);
	free(real);
}

void
known_files_printed(struct conversation *conv, const struct tool *tool, const json_t *arguments,
    const json_t *result)
{
	const char *line = json_string_value(tool_argument(tool, arguments, PARAM_SHELL));
	const char *folder = json_string_value(tool_argument(tool, arguments, PARAM_DIRECTORY));
	const char *output = json_get_text(result, "stdout"), *path;
	json_t *value;

	if (output == NULL)
		output = json_get_or_empty(result, "output");
	if (line == NULL || (*output == '\0' && json_is_object(result)))
		return;

	json_t *paths = named_files_find(
	    conv->chat->agent, folder != NULL ? folder : json_get_text(result, "cwd"), line);
	json_object_foreach(paths, path, value)
		note_shown(conv, path, output);
	json_decref(paths);
}

/* If this fails, the model only has to read them again. */
void
known_files_restored(struct chat *chat, const json_t *paths)
{
	struct error ignored;

	for (size_t i = 0; i < json_array_size(paths); i++) {
		char *path =
		    path_join(chat->agent->root, json_string_value(json_array_get(paths, i)));

		db_run(chat->db, &ignored,
		    "UPDATE known_files SET is_current = 1 WHERE chat = ? AND path = ?", "ss",
		    chat->record.id, path);
		free(path);
	}
}
