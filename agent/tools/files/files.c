#include "agent/tools/files/files.h"

#include <string.h>
#include <sys/param.h>

#include "agent/tools/common.h"
#include "agent/tools/files/edit.h"
#include "agent/tools/files/line_range.h"
#include "agent/tools/files/nofollow.h"
#include "agent/unsaved.h"
#include "lib/format/diff.h"
#include "lib/format/encoding.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/tools/arguments.h"
#include "protocol/tools/files.h"

#define RESULT_DIFF_MAX_BYTES KIB(8)
#define PREVIEW_DIFF_MAX_BYTES KIB(64)

/* A write or an edit, worked out and not yet made. */
struct change {
	char *path;
	struct buf old_bytes, new_bytes;
	struct buf old_text, new_text; /* as UTF-8; a write fills them only for its preview */
	bool is_new;
	size_t bytes_written;
	struct edit edit;
};

struct reading {
	const char *path;
	struct decoder *decoder;
};

static int
prefix_path(const char *path, struct error *err)
{
	return error_set(err, err->code, "%s: %s", path, err->message);
}

static void
on_text(void *range, const char *text, size_t length)
{
	line_range_feed(range, text, length);
}

static int
on_bytes(void *arg, const char *bytes, size_t length, struct error *err)
{
	struct reading *reading = arg;

	return decoder_feed(reading->decoder, bytes, length, err) == 0
	    ? 0
	    : prefix_path(reading->path, err);
}

static int
read_range(const char *path, const char *encoding, struct line_range *range, struct error *err)
{
	struct reading reading = { path, decoder_new(encoding, on_text, range, err) };
	int status = reading.decoder != NULL ? nofollow_stream(path, on_bytes, &reading, err) : -1;

	if (status == 0 && decoder_finish(reading.decoder, err) == -1)
		status = prefix_path(path, err);
	if (status == -1 && err->code == ERR_NOT_FOUND)
		error_set(err, err->code, "%s; agent_search with a glob finds files", err->message);
	line_range_finish(range);
	decoder_free(reading.decoder);
	return status;
}

static json_t *
range_result(const char *path, const struct line_range *range, json_t *limit)
{
	size_t offset = MIN(range->offset, range->total_lines), next = offset + range->kept_lines;
	json_t *result = json_build("{s:o, s:I, s:O, s:I, s:b}", "path", json_text(path), "offset",
	    (json_int_t)offset, "limit", limit, "total_lines", (json_int_t)range->total_lines,
	    "truncated", next < range->total_lines || range->is_cut);

	if (next < range->total_lines)
		json_object_set_new(result, "next_offset", json_integer((json_int_t)next));
	if (range->is_cut)
		json_object_set_new(result, "note",
		    json_string("the line is too long for one reply, and only its start is shown"));
	json_object_set_new(
	    result, "content", json_bytes(buf_text(&range->content), range->content.length));
	return result;
}

static void
files_read(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct line_range range = {
		.offset = (size_t)json_get_integer(arguments, "offset", 0),
		.limit = (size_t)json_get_integer(arguments, "limit", FILE_MAX_BYTES),
		.max_bytes = (size_t)json_get_integer(arguments, "max_bytes", 4 * FILE_MAX_BYTES),
	};
	struct error err;
	json_t *result = NULL;
	char *path = tools_open_path(agent, job, json_get_text(arguments, "path"), &err);

	if (path != NULL &&
	    read_range(path, json_get_text(arguments, "encoding"), &range, &err) == 0)
		result = range_result(path, &range, json_object_get(arguments, "limit"));
	buf_free(&range.content);
	free(path);
	tools_finish(job, result, &err);
}

static void
change_clear(struct change *change)
{
	free(change->path);
	buf_free(&change->old_bytes);
	buf_free(&change->new_bytes);
	buf_free(&change->old_text);
	buf_free(&change->new_text);
}

static char *
change_diff(const struct agent *agent, const struct change *change, size_t max)
{
	bool is_inside = path_is_within(change->path, agent->root) && !text_equal(agent->root, "/");
	char *name =
	    text_escaped(change->path + (is_inside ? strlen(agent->root) + 1 : 0), PATH_MAX);
	struct buf diff = { 0 };

	buf_printf(&diff, "--- %s\n+++ %s\n", change->is_new ? "/dev/null" : name, name);
	diff_unified(&diff, &change->old_text, &change->new_text, max);
	free(name);
	return buf_take(&diff);
}

static int
check_size(const struct change *change, struct error *err)
{
	if (change->new_bytes.length <= FILE_MAX_BYTES)
		return 0;
	return error_set(err, ERR_FAILED,
	    "%s would be too large: the limit is %zu MiB; write it with a command", change->path,
	    FILE_MAX_BYTES >> 20);
}

static int
plan_write(const struct agent *agent, const struct job *job, const json_t *arguments,
    struct change *change, struct error *err)
{
	const json_t *content = json_object_get(arguments, "content");
	const char *path = json_get_text(arguments, "path");

	if (text_ends_with(path, "/"))
		return error_set(
		    err, ERR_BAD_REQUEST, "%s names a directory; add the file's name", path);
	change->path = tools_open_path(agent, job, path, err);
	if (change->path == NULL ||
	    nofollow_check_writable(
		change->path, json_get_bool(arguments, "create_dirs", true), err) == -1)
		return -1;
	if (json_get_bool(arguments, "append", false) &&
	    nofollow_read(change->path, &change->new_bytes, err) == -1 &&
	    err->code != ERR_NOT_FOUND)
		return -1;
	size_t kept = change->new_bytes.length;
	if (encoding_append(json_get_text(arguments, "encoding"), json_string_value(content),
		json_string_length(content), &change->new_bytes, err) == -1)
		return prefix_path(change->path, err);
	change->bytes_written = change->new_bytes.length - kept;
	return check_size(change, err);
}

static void
files_write(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct change change = { 0 };
	struct error err;
	json_t *result = NULL;

	if (plan_write(agent, job, arguments, &change, &err) == 0 &&
	    unsaved_check(agent->options->state_dir, change.path, &err) == 0 &&
	    nofollow_replace(change.path, &change.new_bytes,
		json_get_bool(arguments, "create_dirs", true), &err) == 0)
		result = json_build("{s:o, s:I, s:s}", "path", json_text(change.path),
		    "bytes_written", (json_int_t)change.bytes_written, "operation",
		    json_get_bool(arguments, "append", false) ? "append" : "overwrite");
	change_clear(&change);
	tools_finish(job, result, &err);
}

/* Fills in the texts of a planned write. */
static int
decode_write(const json_t *arguments, struct change *change, struct error *err)
{
	const char *encoding = json_get_text(arguments, "encoding");
	int status = nofollow_read(change->path, &change->old_bytes, err);

	change->is_new = status == -1 && err->code == ERR_NOT_FOUND;
	if ((status == -1 && !change->is_new) ||
	    encoding_decode(encoding, &change->old_bytes, &change->old_text, err) == -1)
		return -1;
	return encoding_decode(encoding, &change->new_bytes, &change->new_text, err);
}

/* A write does not depend on the old contents being text, so that is only remarked on. */
char *
files_preview_write(struct agent *agent, const json_t *arguments, struct error *err)
{
	struct change change = { 0 };
	struct error why;
	char *preview = NULL;

	if (plan_write(agent, NULL, arguments, &change, err) == 0) {
		if (decode_write(arguments, &change, &why) == 0)
			preview = change_diff(agent, &change, PREVIEW_DIFF_MAX_BYTES);
		else
			preview = xasprintf("Writes %zu bytes to %s. No diff can be shown: %s\n",
			    change.bytes_written, change.path, why.message);
	}
	change_clear(&change);
	return preview;
}

/* Decoding by the mark's own byte order keeps the mark, as U+FEFF, through the edit. */
static int
plan_edit(const struct agent *agent, const struct job *job, const json_t *arguments,
    struct change *change, struct error *err)
{
	change->edit = (struct edit){
		.old_text = json_get_text(arguments, "old_text"),
		.new_text = json_get_text(arguments, "new_text"),
		.replace_all = json_get_bool(arguments, "replace_all", false),
		.max_bytes = FILE_MAX_BYTES,
	};
	change->path = tools_open_path(agent, job, json_get_text(arguments, "path"), err);
	if (change->path == NULL)
		return -1;
	if (nofollow_read(change->path, &change->old_bytes, err) == -1)
		return error_set(err, err->code, "%s%s", err->message,
		    err->code == ERR_NOT_FOUND ? "; agent_write_file creates files" : "");
	if (nofollow_check_writable(change->path, false, err) == -1)
		return -1;

	const char *encoding = encoding_of_unicode(&change->old_bytes);
	if (encoding_decode(encoding, &change->old_bytes, &change->old_text, err) == -1)
		return error_set(err, err->code,
		    "%s: %s. agent_edit_file takes Unicode text alone; agent_read_file and agent_write_file take an encoding",
		    change->path, err->message);
	if (edit_apply(&change->edit, &change->old_text, &change->new_text, err) == -1 ||
	    encoding_append(encoding, buf_text(&change->new_text), change->new_text.length,
		&change->new_bytes, err) == -1)
		return -1;
	return check_size(change, err);
}

static void
files_edit(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct change change = { 0 };
	struct error err;
	json_t *result = NULL;

	if (plan_edit(agent, job, arguments, &change, &err) == 0 &&
	    unsaved_check(agent->options->state_dir, change.path, &err) == 0 &&
	    nofollow_replace(change.path, &change.new_bytes, false, &err) == 0) {
		char *diff = change_diff(agent, &change, RESULT_DIFF_MAX_BYTES);

		result = json_build("{s:o, s:I, s:s*, s:o}", "path", json_text(change.path),
		    "replacements", (json_int_t)change.edit.replacements, "note", change.edit.note,
		    "diff", json_text(diff));
		free(diff);
	}
	change_clear(&change);
	tools_finish(job, result, &err);
}

static char *
files_preview_edit(struct agent *agent, const json_t *arguments, struct error *err)
{
	struct change change = { 0 };
	char *preview = NULL;

	if (plan_edit(agent, NULL, arguments, &change, err) == 0)
		preview = change_diff(agent, &change, PREVIEW_DIFF_MAX_BYTES);
	else if (err->code == ERR_NOT_FOUND)
		err->code = ERR_FAILED;
	change_clear(&change);
	return preview;
}

json_t *
files_compare(struct agent *agent, const char *tool, const json_t *given, struct error *err)
{
	bool is_edit = text_equal(tool, "agent_edit_file");
	struct change change = { 0 };
	json_t *texts = NULL;

	if (!is_edit && !text_equal(tool, "agent_write_file")) {
		error_set(
		    err, ERR_BAD_REQUEST, "\"tool\" must be agent_write_file or agent_edit_file");
		return NULL;
	}
	json_t *arguments = arguments_check(catalog_find(tool), given, err);
	int status = -1;
	if (arguments != NULL && is_edit)
		status = plan_edit(agent, NULL, arguments, &change, err);
	else if (arguments != NULL && plan_write(agent, NULL, arguments, &change, err) == 0)
		status = decode_write(arguments, &change, err);
	if (status == 0)
		texts = json_build("{s:o, s:o, s:o}", "path", json_text(change.path), "before",
		    json_bytes(buf_text(&change.old_text), change.old_text.length), "after",
		    json_bytes(buf_text(&change.new_text), change.new_text.length));
	json_decref(arguments);
	change_clear(&change);
	return texts;
}

static const struct handler handlers[] = {
	{ .name = "agent_read_file", .run = files_read },
	{ .name = "agent_write_file", .run = files_write, .preview = files_preview_write },
	{ .name = "agent_edit_file", .run = files_edit, .preview = files_preview_edit },
	{ 0 },
};

const struct agent_part files_part = { .tools = handlers };
