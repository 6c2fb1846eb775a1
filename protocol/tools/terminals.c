#include "protocol/tools/families.h"
#include "protocol/tools/render.h"

static void
render_terminal(const json_t *result, struct buf *out)
{
	if (!json_is_object(result)) {
		render_json(result, out);
		return;
	}
	json_t *rest = json_copy((json_t *)result);
	render_string(out, json_object_get(result, "output"));
	render_start_line(out);
	json_object_del(rest, "output");
	json_object_del(rest, "running");
	render_json(rest, out);
	json_decref(rest);
}

/* clang-format off */
#define TERMINAL_ID { .name = "terminal_id", .kind = PARAM_TERMINAL, .required = true }
#define MAX_BYTES \
	{ .name = "max_bytes", .kind = PARAM_INTEGER, .hidden = true, .min = 256, .max = MIB(1), \
	  .help = "Cap on the output in the reply." }

static const char *const keys[] = { "enter", "ctrl-c", "ctrl-d", "ctrl-z", "ctrl-l", "escape", "tab",
	"backspace", "delete", "space", "up", "down", "left", "right", "home", "end", "page-up",
	"page-down", NULL };

static int
check_input(const json_t *arguments, struct error *err)
{
	if ((json_object_get(arguments, "text") == NULL) == (json_object_get(arguments, "key") == NULL))
		return error_set(err, ERR_BAD_REQUEST,
		    "terminal_input takes exactly one of \"text\" and \"key\"");
	return 0;
}

const struct tool terminal_tools[] = {
	{
		.name = "terminal_create",
		.summary = "Open a bash terminal and return its id. It keeps its directory and variables.",
		.traits = TOOL_CHANGES,
		.params = (const struct param[]){
			{ .name = "name", .kind = PARAM_TEXT, .max = 200 },
			{ .name = "cwd", .kind = PARAM_DIRECTORY, .help = "Default: the workspace's root." },
			{ .name = "sandbox", .kind = PARAM_SANDBOX,
			  .help = "false allows writes outside the workspace, but every command then asks." },
			{ 0 },
		},
		.chat = { .omit = NAMES("sandbox"), .permissions = NAMES("bash") },
	},
	{
		.name = "terminal_exec",
		.summary = "Run a command in a terminal. Set wait to get its output and exit_code.",
		.traits = TOOL_CHANGES | TOOL_RUNS_CODE,
		.params = (const struct param[]){
			TERMINAL_ID,
			{ .name = "command", .kind = PARAM_SHELL, .required = true },
			{ .name = "wait", .kind = PARAM_SECONDS,
			  .help = "Seconds to wait for it to end, e.g. 30. It keeps running after that." },
			{ .name = "contained", .kind = PARAM_CONTAINED,
			  .help = "false adds the user's keys and network, but asks." },
			MAX_BYTES,
			{ .name = "lossless", .kind = PARAM_BOOL, .hidden = true,
			  .help = "The command waits for as long as its output is not read." },
			{ 0 },
		},
		.chat = {
			.permissions = NAMES("bash"),
			.render = render_terminal,
			.headings = { { "Run in a terminal", "command" } },
			.title = "Run",
		},
	},
	{
		.name = "terminal_read",
		.summary = "Read a terminal's output and state (idle, running, waiting for input, exited).",
		.params = (const struct param[]){
			TERMINAL_ID,
			{ .name = "since_index", .kind = PARAM_INTEGER,
			  .help = "The last reply's next_index, for new output only." },
			{ .name = "wait", .kind = PARAM_SECONDS,
			  .help = "Seconds to wait for the command to end." },
			{ .name = "until", .kind = PARAM_TEXT, .max = KIB(1),
			  .help = "With wait: return once this regex is in the output." },
			{ .name = "screen", .kind = PARAM_BOOL,
			  .help = "Return the current screen, for full-screen programs." },
			MAX_BYTES,
			{ 0 },
		},
		.chat = {
			.omit = NAMES("screen"),
			.permissions = NAMES("bash"),
			.traits = CHAT_POLLS,
			.render = render_terminal,
		},
	},
	{
		.name = "terminal_input",
		.summary = "Send text or one key to the program running in a terminal. Not for commands.",
		.traits = TOOL_CHANGES,
		.params = (const struct param[]){
			TERMINAL_ID,
			{ .name = "text", .kind = PARAM_KEYS, .help = "End with \\n to press Enter." },
			{ .name = "key", .kind = PARAM_CHOICE, .choices = keys },
			{ .name = "wait", .kind = PARAM_SECONDS,
			  .help = "Seconds to wait for the program's answer, e.g. 10." },
			MAX_BYTES,
			{ 0 },
		},
		.check = check_input,
		.chat = { .permissions = NAMES("bash"), .render = render_terminal },
	},
	{
		.name = "terminal_list",
		.summary = "List a workspace's terminals and what each is running.",
		.params = (const struct param[]){ { 0 } },
		.chat = { .permissions = NAMES("bash") },
	},
	{
		.name = "terminal_kill",
		.summary = "Close a terminal and end everything started in it.",
		.traits = TOOL_CHANGES,
		.params = (const struct param[]){ TERMINAL_ID, { 0 } },
		.chat = { .permissions = NAMES("bash") },
	},
	{ 0 },
};
/* clang-format on */
