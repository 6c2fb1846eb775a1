#include "lib/text.h"
#include "protocol/tools/families.h"
#include "protocol/tools/render.h"

static void
render_command(const json_t *result, struct buf *out)
{
	render_string(out, json_object_get(result, "stdout"));
	if (json_string_length(json_object_get(result, "stderr")) > 0) {
		render_start_line(out);
		buf_puts(out, "[stderr]\n");
		render_string(out, json_object_get(result, "stderr"));
	}
	render_start_line(out);
	if (json_get_bool(result, "timed_out", false))
		buf_puts(out, "[timed out]");
	else
		buf_printf(out, "[exit code %lld]", json_get_integer(result, "exit_code", 0));
	render_note(result, out);
}

static void
render_skill(const json_t *result, struct buf *out)
{
	if (text_equal(json_get_text(result, "type"), "markdown")) {
		buf_printf(out, "[The skill at %s says:]\n%s", json_get_or_empty(result, "path"),
		    json_get_or_empty(result, "stdout"));
		render_note(result, out);
	} else {
		render_command(result, out);
	}
}

/* clang-format off */
#define TIMEOUT { .name = "timeout", .kind = PARAM_SECONDS, .min = 1, .fallback = "60" }
#define CONTAINED \
	{ .name = "contained", .kind = PARAM_CONTAINED, \
	  .help = "false adds the user's keys and network, but asks." }
#define SKILLS_DIR { .name = "skills_dir", .kind = PARAM_PATH }
#define MAX_BYTES \
	{ .name = "max_bytes", .kind = PARAM_INTEGER, .hidden = true, .min = 256, .max = MIB(1), \
	  .help = "Cap on each of stdout and stderr in the reply." }

const struct tool command_tools[] = {
	{
		.name = "agent_execute_command",
		.summary = "Run one bash command to its end; returns stdout, stderr and exit_code. "
			   "For servers or prompts use a terminal.",
		.traits = TOOL_CHANGES | TOOL_RUNS_CODE | TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			{ .name = "command", .kind = PARAM_SHELL, .required = true, .min = 1 },
			{ .name = "working_directory", .kind = PARAM_DIRECTORY },
			TIMEOUT,
			{ .name = "env", .kind = PARAM_ENV },
			{ .name = "shell", .kind = PARAM_USE_SHELL, .fallback = "true" },
			{ .name = "sandbox", .kind = PARAM_SANDBOX,
			  .help = "false allows writes outside the workspace, but asks." },
			CONTAINED,
			MAX_BYTES,
			{ 0 },
		},
		.chat = {
			.order = -1,
			.omit = NAMES("env", "shell"),
			.aliases = NAMES("bash", "shell", "runcommand", "execute"),
			.permissions = NAMES("bash"),
			.render = render_command,
			.headings = { { "Run", "command" } },
		},
	},
	{
		.name = "agent_list_skills",
		.summary = "List the skills: ready-made scripts and instructions.",
		.traits = TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			SKILLS_DIR,
			{ .name = "pattern", .kind = PARAM_TEXT, .max = KIB(1), .help = "Glob on names." },
			{ 0 },
		},
		.chat = {
			.offer = OFFER_WITH_MANY_SKILLS,
			.omit = NAMES("skills_dir"),
			.permissions = NAMES("skill"),
		},
	},
	{
		.name = "agent_run_skill",
		.summary = "Run a skill, or get its instructions.",
		.traits = TOOL_CHANGES | TOOL_RUNS_CODE | TOOL_SUCCESS_SHAPE,
		.params = (const struct param[]){
			{ .name = "name", .kind = PARAM_TEXT, .required = true, .min = 1, .max = 255 },
			{ .name = "input", .kind = PARAM_TEXT, .fallback = "\"\"" },
			{ .name = "args", .kind = PARAM_OBJECT, .fallback = "{}" },
			SKILLS_DIR,
			TIMEOUT,
			CONTAINED,
			MAX_BYTES,
			{ 0 },
		},
		.chat = {
			.offer = OFFER_WITH_SKILLS,
			.omit = NAMES("skills_dir", "timeout", "contained"),
			.aliases = NAMES("skill"),
			.permissions = NAMES("skill"),
			.render = render_skill,
			.title = "Skill",
		},
	},
	{ 0 },
};
/* clang-format on */
