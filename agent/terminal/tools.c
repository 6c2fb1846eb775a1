#include "agent/terminal/tools.h"

#include <string.h>

#include "agent/spawn/call_environment.h"
#include "agent/terminal/exec.h"
#include "agent/terminal/input.h"
#include "agent/terminal/level.h"
#include "agent/terminal/question.h"
#include "agent/terminal/read.h"
#include "agent/terminal/table.h"
#include "agent/terminal/waiter.h"
#include "lib/base64.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/caller_id.h"
#include "protocol/facts.h"
#include "protocol/tools/catalog.h"

#define CREATE_WAIT_S 2 /* for .bashrc; after that, the first command waits for it */
#define KILL_WAIT_S 10
#define LISTED_COMMAND_MAX_BYTES KIB(1)

static int
locate(struct agent *agent, const json_t *arguments, struct tool_facts *out, struct error *err)
{
	struct terminal *terminal = terminals_find(agent->terminals, arguments, err);

	if (terminal == NULL)
		return -1;
	out->cwd = xstrdup(terminal_cwd(terminal));
	out->sandbox_lifted = terminal->sandbox_lifted;
	question_observe(terminal, out);
	out->owner = terminal->owner;
	out->cannot_contain |= terminal->contained == NULL;
	return 0;
}

static int
locate_input(
    struct agent *agent, const json_t *arguments, struct tool_facts *out, struct error *err)
{
	if (locate(agent, arguments, out, err) == -1)
		return -1;

	const struct terminal *terminal = terminals_find(agent->terminals, arguments, err);
	out->cannot_contain |= level_runs_wider(terminal);
	out->reaches_shell =
	    json_object_get(out->wanted, FACT_SHELL_INPUT) != NULL && input_reaches_shell(terminal);
	return 0;
}

static void
answer_created(void *arg)
{
	struct waiter *waiter = arg;
	const struct terminal *terminal = waiter->terminal;

	job_succeed(waiter_free(waiter), json_text(terminal->id));
}

static void
on_event_while_starting(void *arg, enum terminal_event event)
{
	struct waiter *waiter = arg;
	struct terminal *terminal = waiter->terminal;
	struct buf output = { 0 };

	if (event != TERMINAL_EXITED) {
		answer_created(waiter);
		return;
	}
	transcript_excerpt(terminal->transcript, 0, KIB(1), &output);
	terminal_kill(terminal);
	job_failf(waiter_free(waiter), ERR_FAILED, "the shell exited at once, with code %d: %s",
	    terminal->exit_code, buf_text(&output));
	buf_free(&output);
}

static void
run_create(struct agent *agent, struct job *job, const json_t *arguments)
{
	static const struct waiter_kind kind = { on_event_while_starting, answer_created };
	const char *name = json_get_text(arguments, "name"), *cwd = json_get_text(arguments, "cwd");
	char *folder = path_absolute(cwd != NULL ? cwd : ".", agent->root, agent->home);
	struct error err;
	const struct terminal_options options = {
		.name = name != NULL ? name : "bash",
		.owner = job_caller(job),
		.cwd = folder,
		.call = job_message(job),
		.sandbox_lifted = !json_get_bool(arguments, "sandbox", true),
	};

	if (!call_environment_is_ready(agent, job, folder, arguments, run_create)) {
		free(folder);
		return;
	}
	struct terminal *terminal = terminals_add(agent, &options, &err);
	free(folder);
	if (terminal == NULL)
		job_fail(job, &err);
	else
		waiter_new(sizeof(struct waiter), &kind, terminal, job, CREATE_WAIT_S);
}

static void
run_read(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct terminal *terminal = terminals_find_for(agent, job, arguments);

	if (terminal != NULL)
		read_answer(terminal, job, terminals_offset(arguments, "since_index"), arguments);
}

static json_t *
describe(struct terminal *terminal, const char *user)
{
	const char *command = terminal_is_busy(terminal) && caller_id_may_use(user, terminal->owner)
	    ? terminal->command
	    : NULL;

	return json_build("{s:s, s:o, s:o, s:b, s:s, s:o, s:b, s:b, s:o}", "id", terminal->id,
	    "name", json_text(terminal->name), "cwd", json_text(terminal_cwd(terminal)), "running",
	    terminal_is_busy(terminal), "state", read_state(terminal), "command",
	    command == NULL
		? json_null()
		: json_bytes(command, utf8_cut(command, strlen(command), LISTED_COMMAND_MAX_BYTES)),
	    "sandbox", !terminal->sandbox_lifted, "contained", terminal->contained != NULL, "owner",
	    caller_id_to_name(terminal->owner));
}

static json_t *
list_for(const struct agent *agent, const char *user)
{
	json_t *list = json_build("[]");
	struct terminal *terminal;

	TAILQ_FOREACH(terminal, &agent->terminals->all, link)
		if (!terminal->killed)
			json_array_append_new(list, describe(terminal, user));
	return list;
}

static void
run_list(struct agent *agent, struct job *job, const json_t *arguments UNUSED)
{
	job_succeed(job, list_for(agent, job_caller(job)));
}

static void
on_event_while_exiting(void *arg, enum terminal_event event)
{
	struct waiter *waiter = arg;

	if (event != TERMINAL_EXITED)
		return;
	terminals_sweep_soon(waiter->terminal->agent->terminals);
	job_succeed(waiter_free(waiter), json_text("Killed"));
}

static void
on_kill_expired(void *waiter)
{
	job_failf(waiter_free(waiter), ERR_TIMEOUT,
	    "the terminal is closed, but its processes have not all ended yet");
}

static void
run_kill(struct agent *agent, struct job *job, const json_t *arguments)
{
	static const struct waiter_kind kind = { on_event_while_exiting, on_kill_expired };
	struct terminal *terminal = terminals_find_for(agent, job, arguments);

	if (terminal == NULL)
		return;
	terminal_kill(terminal);
	terminals_sweep_soon(agent->terminals);
	if (terminal->phase == PHASE_EXITED)
		job_succeed(job, json_text("Killed"));
	else
		waiter_new(sizeof(struct waiter), &kind, terminal, job, KILL_WAIT_S);
}

/* The operator's actions are not in the catalog, so they check their own arguments. */

static void
operator_list(struct agent *agent, struct job *job, const json_t *arguments UNUSED)
{
	job_succeed(job, list_for(agent, CALLER_OPERATOR));
}

struct watching {
	struct waiter waiter;
	uint64_t since;
};

static void
send_bytes(void *arg)
{
	struct watching *watching = arg;
	const struct terminal *terminal = watching->waiter.terminal;
	const struct ring *ring = &terminal->bytes;
	uint64_t since = watching->since;
	struct buf bytes = { 0 };

	ring_copy(ring, since > ring_start(ring) ? since : ring_start(ring), ring->end, &bytes);
	char *data = base64_encode(bytes.data, bytes.length);
	job_succeed(waiter_free(&watching->waiter),
	    json_build("{s:s, s:I, s:b}", "data", data, "next", (json_int_t)ring->end, "exited",
		terminal->phase == PHASE_EXITED));
	free(data);
	buf_free(&bytes);
}

static void
on_event_while_watching(void *watching, enum terminal_event event)
{
	if (event == TERMINAL_EXITED)
		send_bytes(watching);
}

/* {terminal_id, since, wait} → {data (base64), next, exited}; waits for a byte */
static void
operator_output(struct agent *agent, struct job *job, const json_t *arguments)
{
	static const struct waiter_kind kind = { on_event_while_watching, send_bytes, send_bytes };
	struct terminal *terminal = terminals_find_for(agent, job, arguments);
	double wait_s = json_get_number(arguments, "wait", 0);

	if (terminal == NULL)
		return;
	if (wait_s < 0 || wait_s > WAIT_MAX_S) {
		job_failf(
		    job, ERR_BAD_REQUEST, "\"wait\" must be from 0 to %d seconds", WAIT_MAX_S);
		return;
	}
	struct watching *watching = waiter_new(sizeof(*watching), &kind, terminal, job, wait_s);
	watching->since = terminals_offset(arguments, "since");
	if (watching->since != terminal->bytes.end || terminal->phase == PHASE_EXITED)
		send_bytes(watching);
}

/* {terminal_id, data (base64)} */
static void
operator_type(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct terminal *terminal = terminals_find_for(agent, job, arguments);
	const json_t *data = json_object_get(arguments, "data");
	struct buf bytes = { 0 };
	struct error err;

	if (terminal == NULL)
		return;
	if (json_string_length(data) > TERMINAL_INPUT_MAX_BYTES)
		job_failf(job, ERR_TOO_LARGE, "\"data\" is over the limit of %zu KiB",
		    TERMINAL_INPUT_MAX_BYTES >> 10);
	else if (!json_is_string(data) ||
	    !base64_decode(&bytes, json_string_value(data), json_string_length(data)))
		job_failf(job, ERR_BAD_REQUEST, "\"data\" must be the keystrokes in base64");
	else if (terminal_type(terminal, buf_text(&bytes), bytes.length, &err) == -1)
		job_fail(job, &err);
	else
		job_succeed(job, json_text("Sent"));
	buf_free(&bytes);
}

/* {terminal_id, columns, rows} */
static void
operator_resize(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct terminal *terminal = terminals_find_for(agent, job, arguments);
	json_int_t columns = json_get_integer(arguments, "columns", 0);
	json_int_t rows = json_get_integer(arguments, "rows", 0);

	if (terminal == NULL)
		return;
	if (columns < 2 || rows < 2) {
		job_failf(
		    job, ERR_BAD_REQUEST, "\"columns\" and \"rows\" must be integers from 2 up");
		return;
	}
	terminal_resize(terminal, columns < SCREEN_MAX_COLUMNS ? (int)columns : SCREEN_MAX_COLUMNS,
	    rows < SCREEN_MAX_ROWS ? (int)rows : SCREEN_MAX_ROWS);
	job_succeed(job, json_text("Resized"));
}

static const struct handler tools[] = {
	{ .name = "terminal_create", .run = run_create },
	{ .name = "terminal_exec", .run = exec_run, .locate = locate, .checks_late = true },
	{ .name = "terminal_read", .run = run_read, .locate = locate, .needs_no_folder = true },
	{ .name = "terminal_input",
	    .run = input_run,
	    .checks_late = true,
	    .locate = locate_input,
	    .preview = question_preview },
	{ .name = "terminal_list", .run = run_list, .needs_no_folder = true },
	{ .name = "terminal_kill", .run = run_kill, .locate = locate, .needs_no_folder = true },
	{ 0 },
};

static const struct handler operator_actions[] = {
	{ .name = "terminal_output", .run = operator_output },
	{ .name = "terminal_type", .run = operator_type },
	{ .name = "terminal_resize", .run = operator_resize },
	{ .name = "terminal_list", .run = operator_list },
	{ .name = "terminal_kill", .run = run_kill },
	{ 0 },
};

const struct agent_part terminal_part = {
	.tools = tools,
	.operator_actions = operator_actions,
	.start = terminals_start,
	.stop = terminals_stop,
};
