/* Tools that read and change files. */
#include <string.h>

#include "cli/hook/clients/map.h"
#include "lib/format/patch.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/hooks.h"

/* Above this a text is judged by its digest, since the gate's tools have limits of their own. */
#define TEXT_MAX_BYTES MIB(1)
#define PREVIEW_MAX_BYTES MIB(1)

static json_t *
clipped(const char *text, size_t length)
{
	struct buf out = { 0 };

	text_clip(&out, text, length, PREVIEW_MAX_BYTES);
	return json_take_buf(&out);
}

/* Takes `arguments` and `preview`, which may be NULL. */
static void
add_file_call(
    struct tool_use *use, const char *tool, const char *path, json_t *arguments, json_t *preview)
{
	json_t *paths = use_paths(use, path), *each;
	size_t i;

	json_array_foreach(paths, i, each) {
		if (use_is_own_file(
			use, json_string_value(each), !text_equal(tool, "agent_read_file")))
			continue;

		json_t *all = json_build("{s:O}", "path", each);
		json_object_update(all, arguments);
		json_t *call = use_add_call(use, tool, all);
		if (preview != NULL)
			json_object_set(call, "preview", preview);
	}
	json_decref(paths);
	json_decref(arguments);
	json_decref(preview);
}

static bool
fits(const json_t *text)
{
	return json_string_length(text) <= TEXT_MAX_BYTES && is_nul_free_text(text);
}

/* The digest keeps an answer from covering any other text. */
static json_t *
fitted(json_t *text)
{
	struct buf note = { 0 };

	if (fits(text))
		return json_incref(text);

	char *whole = json_format(text);
	buf_printf(
	    &note, "[%zu bytes, digest %s]", json_string_length(text), secret_digest(whole).text);
	free(whole);
	return json_take_buf(&note);
}

static void
add_write(struct tool_use *use, const char *path, json_t *content, json_t *preview)
{
	if (preview == NULL && json_string_length(content) > TEXT_MAX_BYTES)
		preview = clipped(json_string_value(content), json_string_length(content));
	add_file_call(use, "agent_write_file", path,
	    json_build("{s:o}", "content",
		json_string_length(content) > TEXT_MAX_BYTES ? fitted(content)
							     : json_incref(content)),
	    preview);
}

static void
add_edit(
    struct tool_use *use, const char *path, json_t *old, json_t *new, bool all, json_t *preview)
{
	add_file_call(use, "agent_edit_file", path,
	    json_build("{s:o, s:o, s:b}", "old_text", fitted(old), "new_text", fitted(new),
		"replace_all", all),
	    preview);
}

static void
add_removal(struct tool_use *use, const char *path, json_t *preview)
{
	add_file_call(use, "agent_write_file", path, json_build("{s:s}", "content", ""), preview);
}

void
use_read(struct tool_use *use, const char *path)
{
	add_file_call(use, "agent_read_file", path, json_object(), NULL);
}

int
map_read(struct tool_use *use)
{
	const char *path = use_text(use, use->tool->path);

	if (path == NULL)
		return -1;
	use_read(use, path);
	return 0;
}

static json_t *
get_string(const struct tool_use *use, const char *names)
{
	json_t *value = use_get(use, names);

	if (json_is_string(value))
		return value;
	use_refuse(use, names, "a string");
	return NULL;
}

int
map_write(struct tool_use *use)
{
	const char *path = use_text(use, use->tool->path);
	json_t *content = path != NULL ? get_string(use, use->tool->text) : NULL;

	if (content == NULL)
		return -1;
	add_write(use, path, content, NULL);
	return 0;
}

static void
append_marked(struct buf *out, char mark, const json_t *text)
{
	const char *at = json_string_value(text), *end = at + json_string_length(text);

	while (at < end) {
		const char *stop = memchr(at, '\n', (size_t)(end - at));
		size_t length = (size_t)((stop != NULL ? stop : end) - at);

		buf_putc(out, mark);
		buf_append(out, at, length);
		buf_putc(out, '\n');
		at += length + (stop != NULL);
	}
}

/* The client's own edit may match where ours would not, so the card shows what was asked for. */
static json_t *
edit_preview(const json_t *old, const json_t *new)
{
	struct buf diff = { 0 };

	append_marked(&diff, '-', old);
	append_marked(&diff, '+', new);
	json_t *preview = clipped(buf_text(&diff), diff.length);
	buf_free(&diff);
	return preview;
}

static int
add_one_edit(struct tool_use *use, const char *path, bool is_alone)
{
	json_t *old = get_string(use, use->tool->old);
	json_t *new = old != NULL ? get_string(use, use->tool->text) : NULL;

	if (new == NULL)
		return -1;
	if (json_string_length(old) == 0)
		add_write(use, path, new, NULL);
	else
		add_edit(use, path, old, new, use_flag(use, use->tool->all),
		    is_alone && fits(old) && fits(new) ? NULL : edit_preview(old, new));
	return 0;
}

int
map_edit(struct tool_use *use)
{
	json_t *edits = use_get(use, use->tool->each), *edit;
	size_t i;

	if (use->tool->each == NULL) {
		const char *path = use_text(use, use->tool->path);
		return path != NULL ? add_one_edit(use, path, true) : -1;
	}
	if (json_array_size(edits) == 0)
		return use_refuse(use, use->tool->each, "a list of edits");
	json_array_foreach(edits, i, edit) {
		struct tool_use item = *use;

		if (use_is_full(use))
			break;
		item.arguments = edit;
		const char *path =
		    use_text(use->tool->traits & PATH_IN_EACH ? &item : use, use->tool->path);
		if (path == NULL || add_one_edit(&item, path, false) == -1)
			return -1;
	}
	return 0;
}

int
map_delete(struct tool_use *use)
{
	const char *path = use_text(use, use->tool->path);

	if (path == NULL)
		return -1;
	add_removal(use, path, json_string("Delete this file."));
	return 0;
}

int
map_change(struct tool_use *use)
{
	const char *path = use_text(use, use->tool->path);

	if (path == NULL)
		return -1;

	char *shown = json_format_as(use->arguments, JSON_INDENT(2));
	json_t *none = json_string(""), *change = json_text(shown);
	add_edit(use, path, none, change, false, clipped(shown, strlen(shown)));
	json_decref(none);
	json_decref(change);
	free(shown);
	return 0;
}

static void
add_patch_file(struct tool_use *use, const struct patch_file *file)
{
	json_t *preview = clipped(file->part, file->part_length);
	json_t *old = json_bytes(buf_text(&file->before), file->before.length);
	json_t *new = json_bytes(buf_text(&file->after), file->after.length);

	if (file->action == PATCH_ADD)
		add_write(use, file->path, new, json_incref(preview));
	else if (file->action == PATCH_DELETE)
		add_removal(use, file->path, json_incref(preview));
	else
		add_edit(use, file->path, old, new, false, json_incref(preview));
	if (file->moved_to != NULL) {
		/* A move would otherwise give a secret file a name that can be read. */
		use_read(use, file->path);
		add_write(use, file->moved_to, new, json_incref(preview));
	}
	json_decref(preview);
	json_decref(old);
	json_decref(new);
}

int
use_patch(struct tool_use *use, const char *text)
{
	struct patch patch;

	if (patch_parse(text, HOOKS_MAX_CALLS, &patch, use->err) == -1)
		return -1;
	for (size_t i = 0; i < patch.count; i++)
		add_patch_file(use, &patch.files[i]);
	patch_clear(&patch);
	return 0;
}

int
map_patch(struct tool_use *use)
{
	const char *text = use_text(use, use->tool->text);

	return text != NULL ? use_patch(use, text) : -1;
}
