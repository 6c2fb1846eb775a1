#include "protocol/chat.h"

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
	},
	{ 0 },
};
/* clang-format on */
