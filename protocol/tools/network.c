#include "protocol/tools/network.h"

#include "protocol/tools/families.h"

/* clang-format off */
const struct tool network_tools[] = {
	{
		.name = NETWORK_CONNECT_TOOL,
		.summary = "Let a contained command connect to a host or a socket.",
		.traits = TOOL_CHANGES | TOOL_INTERNAL,
		.params = (const struct param[]){
			{ .name = "host", .kind = PARAM_TEXT, .required = true, .min = 1, .max = NETWORK_HOST_MAX_BYTES },
			{ 0 },
		},
	},
	{ 0 },
};
/* clang-format on */
