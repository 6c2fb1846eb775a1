#include "protocol/tools/chat.h"

#include "protocol/tools/families.h"

/* clang-format off */
const struct tool chat_tools[] = {
	{
		.name = CHAT_TOOL,
		.summary = "Give a task to a workspace's own coding agent, and get its reply.",
		.traits = TOOL_CHANGES,
		.params = (const struct param[]){
			{ .name = "message", .kind = PARAM_TEXT, .required = true, .min = 1,
			  .max = CHAT_MESSAGE_MAX_BYTES },
			{ .name = "chat_id", .kind = PARAM_TEXT, .max = 64,
			  .help = "From an earlier reply, to go on with that chat." },
			{ 0 },
		},
		.chat = { .offer = OFFER_NEVER },
	},
	{ 0 },
};

/* No caller can reach these, and a subagent is not offered them. */
const struct tool chat_own_tools[] = {
	{
		.name = CHAT_TODO_TOOL,
		.summary = "Replace your todo list, which the user sees. Keep it current.",
		.params = (const struct param[]){ { .name = "todos", .required = true }, { 0 } },
		.chat = {
			.schema = "{\"type\": \"object\", \"properties\": {\"todos\": {"
				  "  \"type\": \"array\", \"items\": {\"type\": \"object\", \"properties\": {"
				  "    \"content\": {\"type\": \"string\"},"
				  "    \"status\": {\"type\": \"string\","
				  "      \"enum\": [\"pending\", \"in_progress\", \"completed\"]}}}}},"
				  "\"required\": [\"todos\"]}",
			.aliases = NAMES("todo", "todos", "updatetodos"),
			.permissions = NAMES("todowrite"),
			.traits = CHAT_SILENT,
		},
	},
	{
		.name = CHAT_TASK_TOOL,
		/* The list of subagents follows. */
		.summary = "Give a job to a subagent, which sees only your prompt and returns its answer. Agents:",
		.params = (const struct param[]){
			{ .name = "agent", .kind = PARAM_TEXT, .required = true },
			{ .name = "prompt", .kind = PARAM_TEXT, .required = true },
			{ 0 },
		},
		.chat = { .headings = { { "Delegate", "prompt" } } },
	},
	{ 0 },
};
/* clang-format on */
