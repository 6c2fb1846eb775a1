#include "protocol/tools/files.h"

#include <string.h>

#include "lib/text.h"
#include "protocol/tools/families.h"
#include "protocol/tools/render.h"

static void
render_file(const json_t *result, struct buf *out)
{
	json_int_t offset = json_get_integer(result, "offset", 0), lines = 1;
	json_int_t total = json_get_integer(result, "total_lines", 0);

	render_string(out, json_object_get(result, "content"));
	for (size_t i = 0; i < out->length; i++)
		lines += out->data[i] == '\n';
	if (json_get_bool(result, "truncated", false) && offset + lines < total)
		buf_printf(out, "\n[Lines %lld-%lld of %lld. For more, use offset %lld.]",
		    offset + 1, offset + lines, total, offset + lines);
	else if (json_get_bool(result, "truncated", false))
		buf_puts(out, "\n[The rest of this line is left out.]");
	else if (out->length == 0)
		buf_printf(
		    out, "[Nothing here: the file has %lld line%s.]", total, text_plural(total));
	render_note(result, out);
}

static void
render_edit(const json_t *result, struct buf *out)
{
	buf_printf(out, "Edited %s.", json_get_or_empty(result, "path"));
	render_note(result, out);
}

static void
render_search(const json_t *result, struct buf *out)
{
	json_t *match;
	size_t i;

	json_array_foreach(json_object_get(result, "matches"), i, match) {
		buf_puts(out,
		    json_is_string(match) ? json_string_value(match)
					  : json_get_or_empty(match, "path"));
		if (json_is_integer(json_object_get(match, "line")))
			buf_printf(out, ":%lld: %s", json_get_integer(match, "line", 0),
			    json_get_or_empty(match, "text"));
		buf_putc(out, '\n');
	}
	if (json_get_bool(result, "truncated", false))
		buf_puts(out, "[There are more; narrow the search.]");
	else if (out->length == 0)
		buf_puts(out, "[No matches.]");
	render_note(result, out);
}

/* clang-format off */
#define PATH { .name = "path", .kind = PARAM_PATH, .required = true }
#define ENCODING { .name = "encoding", .kind = PARAM_TEXT, .min = 1, .max = 64, .fallback = "\"utf-8\"" }

static int
check_search(const json_t *arguments, struct error *err)
{
	const char *pattern = json_get_text(arguments, "pattern");

	if (pattern != NULL && strchr(pattern, '\n') != NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"pattern\" is matched against one line at a time; search for one line of it");
	return 0;
}

const struct tool file_tools[] = {
	{
		.name = "agent_read_file",
		.summary = "Read lines of a text file. Relative paths start at the workspace's root.",
		.traits = TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			PATH,
			{ .name = "offset", .kind = PARAM_INTEGER, .fallback = "0", .help = "Lines to skip." },
			{ .name = "limit", .kind = PARAM_INTEGER, .min = 1, .nullable = true,
			  .fallback = "200", .help = "Lines to return; null for all." },
			ENCODING,
			{ .name = "max_bytes", .kind = PARAM_INTEGER, .hidden = true, .min = 256,
			  .max = FILE_MAX_BYTES, .help = "Cap on the content in the reply." },
			{ 0 },
		},
		.chat = {
			.order = -5,
			.omit = NAMES("encoding"),
			.aliases = NAMES("read", "cat", "view"),
			.permissions = NAMES("read"),
			.traits = CHAT_READS_FILE,
			.render = render_file,
			.headings = { { "Read", "path" } },
		},
	},
	{
		.name = "agent_write_file",
		.summary = "Create or overwrite a whole file, or append to it.",
		.traits = TOOL_CHANGES | TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			PATH,
			{ .name = "content", .kind = PARAM_DATA, .required = true, .max = FILE_MAX_BYTES },
			ENCODING,
			{ .name = "append", .kind = PARAM_BOOL, .fallback = "false" },
			{ .name = "create_dirs", .kind = PARAM_BOOL, .fallback = "true" },
			{ 0 },
		},
		.chat = {
			.order = -2,
			.omit = NAMES("encoding", "create_dirs"),
			.aliases = NAMES("write", "createfile"),
			.permissions = NAMES("edit", "write", "patch"),
			.traits = CHAT_CHANGES_ONE_FILE | CHAT_WRITES_CONTENT,
			.headings = { { "Write", "path" } },
		},
	},
	{
		.name = "agent_edit_file",
		.summary = "Replace old_text, copied from the file and unique in it, with new_text.",
		.traits = TOOL_CHANGES | TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			PATH,
			{ .name = "old_text", .kind = PARAM_TEXT, .required = true, .max = MIB(1) },
			{ .name = "new_text", .kind = PARAM_TEXT, .required = true, .max = MIB(1) },
			{ .name = "replace_all", .kind = PARAM_BOOL, .fallback = "false" },
			{ 0 },
		},
		.chat = {
			.order = -3,
			.aliases = NAMES("edit", "strreplace"),
			.permissions = NAMES("edit", "write", "patch"),
			.traits = CHAT_CHANGES_ONE_FILE,
			.render = render_edit,
			.headings = { { "Edit", "path" } },
		},
	},
	{
		.name = "agent_search",
		.summary = "Find lines in files by regex. Without pattern, list files. Honours .gitignore.",
		.traits = TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			{ .name = "pattern", .kind = PARAM_TEXT, .max = KIB(4) },
			{ .name = "glob", .kind = PARAM_TEXT, .max = KIB(1), .help = "e.g. *.py or src/**/*.{c,h}" },
			{ .name = "path", .kind = PARAM_PATH, .help = "Folder or file. Default: the root." },
			{ .name = "after", .kind = PARAM_TEXT, .hidden = true, .max = KIB(16),
			  .help = "Skip the files up to and including this one." },
			{ 0 },
		},
		.check = check_search,
		.chat = {
			.order = -4,
			.aliases = NAMES("grep", "glob", "searchfiles", "listfiles"),
			.permissions = NAMES("grep", "glob", "list"),
			.render = render_search,
			.headings = { { "Search", "pattern" }, { "Find", "glob" } },
		},
	},
	{ 0 },
};
/* clang-format on */
