#include "protocol/tools/files.h"

#include <string.h>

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
	},
	{ 0 },
};
/* clang-format on */
