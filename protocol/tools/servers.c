#include "protocol/tools/servers.h"

#include <string.h>

#include "protocol/tools/families.h"
#include "protocol/tools/render.h"

static void
render_blocks(const json_t *result, struct buf *out)
{
	json_t *block;
	size_t i;

	json_array_foreach(json_object_get(result, "content"), i, block) {
		const json_t *resource = json_object_get(block, "resource");
		const json_t *text = json_object_get(resource != NULL ? resource : block, "text");

		render_start_line(out);
		if (text != NULL)
			render_string(out, text);
		else
			buf_printf(out, "[%s, not shown %s]", json_get_or_empty(block, "type"),
			    json_get_or_empty(block, "uri"));
	}
	if (out->length == 0)
		render_json(result, out);
	render_note(result, out);
}

/* clang-format off */
static const char *const origins[] = { "repository", "user", NULL };

const struct tool server_tools[] = {
	{
		.name = "workspace_tools",
		.summary = "List the extra tools that a workspace's own MCP servers offer.",
		.params = (const struct param[]){ { 0 } },
		.chat = { .offer = OFFER_WITH_MANY_SERVER_TOOLS },
	},
	{
		.name = "workspace_call",
		.summary = "Call a tool that workspace_tools listed.",
		.traits = TOOL_CHANGES,
		.params = (const struct param[]){
			{ .name = "tool", .kind = PARAM_TEXT, .required = true, .max = SERVER_TOOL_NAME_MAX_BYTES },
			{ .name = "arguments", .kind = PARAM_OBJECT, .fallback = "{}" },
			{ 0 },
		},
		.chat = { .offer = OFFER_WITH_MANY_SERVER_TOOLS, .render = render_blocks },
	},
	{
		.name = "server_start",
		.summary = "Start, or connect to, one of a workspace's own MCP servers.",
		.traits = TOOL_CHANGES | TOOL_INTERNAL,
		.params = (const struct param[]){
			{ .name = "name", .kind = PARAM_TEXT, .required = true },
			{ .name = "origin", .kind = PARAM_CHOICE, .required = true, .choices = origins },
			{ .name = "command", .kind = PARAM_SHELL },
			{ .name = "definition", .kind = PARAM_OBJECT, .required = true },
			{ .name = "files", .kind = PARAM_OBJECT },
			{ 0 },
		},
	},
	{ 0 },
};
/* clang-format on */

bool
is_server_tool(const char *name)
{
	return name != NULL && strstr(name, SERVER_TOOL_SEPARATOR) != NULL;
}
