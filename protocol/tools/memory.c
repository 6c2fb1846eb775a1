#include "protocol/tools/families.h"

#include "protocol/tools/arguments.h"

#define KEY_MAX_CHARACTERS 200
#define QUERY_MAX_CHARACTERS 500

static const char *const scopes[] = { "workspace", "global", NULL };

static int
check_key(const json_t *arguments, struct error *err)
{
	return arguments_check_characters(arguments, "key", KEY_MAX_CHARACTERS, err);
}

static int
check_query(const json_t *arguments, struct error *err)
{
	return arguments_check_characters(arguments, "query", QUERY_MAX_CHARACTERS, err);
}

/* clang-format off */
#define KEY { .name = "key", .kind = PARAM_TEXT, .required = true, .min = 1 }
#define CATEGORY { .name = "category", .kind = PARAM_TEXT, .max = KIB(1) }
#define ONLY_SCOPE \
	{ .name = "scope", .kind = PARAM_CHOICE, .choices = scopes, .hidden = true, \
	  .help = "Look in this scope alone." }

const struct tool memory_tools[] = {
	{
		.name = "agent_memory_save",
		.summary = "Remember a value under a key, across sessions.",
		.traits = TOOL_CHANGES | TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			KEY,
			{ .name = "value", .kind = PARAM_TEXT, .required = true, .max = MIB(1) },
			{ .name = "category", .kind = PARAM_TEXT, .max = KIB(1), .fallback = "\"general\"" },
			{ .name = "tags", .kind = PARAM_TEXT_LIST, .max = KIB(4), .fallback = "[]" },
			{ .name = "overwrite", .kind = PARAM_BOOL, .fallback = "true" },
			{ .name = "scope", .kind = PARAM_CHOICE, .choices = scopes, .fallback = "\"workspace\"" },
			{ 0 },
		},
		.check = check_key,
		.chat = {
			.omit = NAMES("category", "tags", "overwrite", "scope"),
			.traits = CHAT_CHANGES_NO_FILE,
		},
	},
	{
		.name = "agent_memory_load",
		.summary = "Recall the value saved under a key.",
		.traits = TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){ KEY, ONLY_SCOPE, { 0 } },
	},
	{
		.name = "agent_memory_list",
		.summary = "List memories, newest first.",
		.traits = TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			CATEGORY,
			{ .name = "tag", .kind = PARAM_TEXT, .max = KIB(4) },
			{ .name = "limit", .kind = PARAM_INTEGER, .min = 1, .max = 1000, .fallback = "100" },
			ONLY_SCOPE,
			{ 0 },
		},
		.chat = { .omit = NAMES("category", "tag", "limit") },
	},
	{
		.name = "agent_memory_delete",
		.summary = "Forget a key.",
		.traits = TOOL_CHANGES | TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){ KEY, ONLY_SCOPE, { 0 } },
		.chat = { .order = 1, .traits = CHAT_CHANGES_NO_FILE },
	},
	{
		.name = "agent_memory_search",
		.summary = "Find memories by text in their key, value or tags.",
		.traits = TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			{ .name = "query", .kind = PARAM_TEXT, .required = true, .min = 1 },
			{ .name = "use_regex", .kind = PARAM_BOOL, .fallback = "false" },
			CATEGORY,
			{ .name = "limit", .kind = PARAM_INTEGER, .min = 1, .max = 200, .fallback = "20" },
			ONLY_SCOPE,
			{ 0 },
		},
		.check = check_query,
		.chat = { .omit = NAMES("use_regex", "category", "limit") },
	},
	{ 0 },
};
/* clang-format on */
