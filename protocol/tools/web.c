#include "protocol/tools/families.h"

#include "protocol/tools/arguments.h"

#define QUERY_MAX_CHARACTERS 500

static const char *const engines[] = { "duckduckgo", "bing", "google", "baidu", "searxng", NULL };

static int
check_query(const json_t *arguments, struct error *err)
{
	return arguments_check_characters(arguments, "query", QUERY_MAX_CHARACTERS, err);
}

/* clang-format off */
const struct tool web_tools[] = {
	{
		.name = "agent_web_search",
		.summary = "Search the web; returns titles, URLs and snippets.",
		.traits = TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			{ .name = "query", .kind = PARAM_TEXT, .required = true, .min = 1 },
			{ .name = "engine", .kind = PARAM_CHOICE, .choices = engines,
			  .help = "Default: duckduckgo, or searxng if set up." },
			{ .name = "num_results", .kind = PARAM_INTEGER, .min = 1, .max = 20, .fallback = "5" },
			{ .name = "region", .kind = PARAM_TEXT, .max = 32, .help = "e.g. us-en" },
			{ 0 },
		},
		.check = check_query,
		.chat = {
			.omit = NAMES("engine", "num_results", "region"),
			.permissions = NAMES("webfetch", "websearch"),
			.headings = { { "Search the web for", "query" } },
			.title = "Web search",
		},
	},
	{ 0 },
};
/* clang-format on */
