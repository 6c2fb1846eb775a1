#include "agent/tools/files/files.h"

#include <string.h>
#include <sys/param.h>

#include "agent/tools/common.h"
#include "agent/tools/files/by_client.h"
#include "agent/tools/files/change.h"
#include "agent/tools/files/line_range.h"
#include "agent/tools/files/nofollow.h"
#include "agent/tools/files/observer.h"
#include "lib/format/encoding.h"
#include "lib/text.h"
#include "protocol/tools/arguments.h"
#include "protocol/tools/files.h"

#define RESULT_DIFF_MAX_BYTES KIB(8)

struct reading {
	const char *path;
	struct decoder *decoder;
	SHA2_CTX *hash; /* NULL unless the file's version is wanted */
	size_t length;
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

	if (reading->hash != NULL)
		SHA256Update(reading->hash, (const uint8_t *)bytes, length);
	reading->length += length;
	return decoder_feed(reading->decoder, bytes, length, err) == 0
	    ? 0
	    : prefix_path(reading->path, err);
}

static int
read_range(const char *path, const char *encoding, struct line_range *range,
    const struct file_observer *observer, struct error *err)
{
	SHA2_CTX hash;
	struct reading reading = { path, decoder_new(encoding, on_text, range, err),
		observer != NULL ? &hash : NULL };

	SHA256Init(&hash);
	int status = reading.decoder != NULL ? nofollow_stream(path, on_bytes, &reading, err) : -1;

	if (status == 0 && decoder_finish(reading.decoder, err) == -1)
		status = prefix_path(path, err);
	if (status == -1 && err->code == ERR_NOT_FOUND)
		error_set(err, err->code, "%s; agent_search with a glob finds files", err->message);
	line_range_finish(range);
	decoder_free(reading.decoder);
	if (status == 0 && observer != NULL) {
		struct file_version version = version_of_hash(&hash, reading.length);

		observer->read(observer->arg, path, &version,
		    range->kept_lines == range->total_lines && !range->is_cut);
	}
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
		.max_preceding = JOB_PRECEDING_MAX_BYTES,
	};
	struct error err;
	json_t *result = NULL;
	char *path = tools_open_path(agent, job, json_get_text(arguments, "path"), &err);

	if (path != NULL &&
	    read_range(path, json_get_text(arguments, "encoding"), &range,
		observer_find(agent, job), &err) == 0)
		result = range_result(path, &range, json_object_get(arguments, "limit"));
	job_set_preceding(job, &range.preceding);
	buf_free(&range.preceding);
	buf_free(&range.content);
	free(path);
	tools_finish(job, result, &err);
}

static void
files_write(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct change change;

	if (change_make(agent, job, false, arguments, &change))
		tools_finish(job,
		    json_build("{s:o, s:I, s:s}", "path", json_text(change.path), "bytes_written",
			(json_int_t)change.bytes_written, "operation",
			change.kind == CHANGE_APPEND ? "append" : "overwrite"),
		    NULL);
	change_clear(&change);
}

static void
files_edit(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct change change;

	if (change_make(agent, job, true, arguments, &change)) {
		char *diff = change_diff(agent, &change, RESULT_DIFF_MAX_BYTES);

		tools_finish(job,
		    json_build("{s:o, s:I, s:s*, s:o}", "path", json_text(change.path),
			"replacements", (json_int_t)change.edit.replacements, "note",
			change.edit.note, "diff", json_text(diff)),
		    NULL);
		free(diff);
	}
	change_clear(&change);
}

/* A write does not depend on the old contents being text, so that is only remarked on. */
static char *
preview(struct agent *agent, bool is_edit, const json_t *arguments, struct error *err)
{
	struct change change;
	struct error why;
	char *text = NULL;

	if (change_plan(agent, is_edit, arguments, &change, err) == 0)
		text = change_decode(&change, &why) == 0
		    ? change_diff(agent, &change, CHANGE_PREVIEW_MAX_BYTES)
		    : xasprintf("Writes %zu bytes to %s. No diff can be shown: %s\n",
			  change.bytes_written, change.path, why.message);
	change_clear(&change);
	return text;
}

static char *
files_preview_write(struct agent *agent, const json_t *arguments, struct error *err)
{
	return preview(agent, false, arguments, err);
}

static char *
files_preview_edit(struct agent *agent, const json_t *arguments, struct error *err)
{
	return preview(agent, true, arguments, err);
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
	if (arguments != NULL && change_plan(agent, is_edit, arguments, &change, err) == 0 &&
	    change_decode(&change, err) == 0)
		texts = json_build("{s:o, s:o, s:o}", "path", json_text(change.path), "before",
		    json_bytes(buf_text(&change.old_text), change.old_text.length), "after",
		    json_bytes(buf_text(&change.new_text), change.new_text.length));
	json_decref(arguments);
	change_clear(&change);
	return texts;
}

static const struct handler handlers[] = {
	{ .name = "agent_read_file", .run = files_read, .check_for_client = by_client_check_read },
	{ .name = "agent_write_file",
	    .run = files_write,
	    .preview = files_preview_write,
	    .version = change_current_version,
	    .check_for_client = by_client_check_change },
	{ .name = "agent_edit_file",
	    .run = files_edit,
	    .preview = files_preview_edit,
	    .version = change_current_version,
	    .check_for_client = by_client_check_change },
	{ 0 },
};

const struct agent_part files_part = { .tools = handlers };
