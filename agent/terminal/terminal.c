#include "agent/terminal/terminal.h"

#include <string.h>

#include "agent/spawn/call_environment.h"
#include "agent/terminal/display.h"
#include "agent/terminal/level.h"
#include "agent/terminal/osdep.h"
#include "agent/terminal/pty.h"
#include "agent/terminal/shell.h"
#include "agent/terminal/wider.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "protocol/token_commands.h"

#define BYTES_KEPT KIB(256)
#define DEFAULT_COLUMNS 120
#define DEFAULT_ROWS 40
#define STARTUP_MAX_S 12
#define PROMPT_MAX_S 0.5
#define PERSON_PAUSE_S 0.3
#define PAUSE_MAX_S 5
#define END_POLL_S 0.01

#define CTRL_C '\x03'

static int start_shell(struct terminal *terminal, struct error *err);

/* The one that gets what is typed. */
static struct process *
process_of(const struct terminal *terminal)
{
	struct process *wider = wider_running(terminal->wider);

	return wider != NULL ? wider : shell_process(terminal->shell);
}

static int
pty_of(const struct terminal *terminal)
{
	return process_pty(process_of(terminal));
}

void
terminal_notify(struct terminal *terminal, enum terminal_event event)
{
	struct terminal_watcher *watcher, *next;

	for (watcher = TAILQ_FIRST(&terminal->watchers); watcher != NULL; watcher = next) {
		next = TAILQ_NEXT(watcher, link);
		watcher->notify(watcher->arg, event);
	}
}

static void
set_paused(struct terminal *terminal, bool paused)
{
	if (paused == terminal->paused)
		return;
	terminal->paused = paused;
	process_pause_output(shell_process(terminal->shell), paused);
	wider_pause_output(terminal->wider, paused);
	if (paused && !terminal->lossless)
		timer_start(terminal->pause_timer, PAUSE_MAX_S);
	else
		timer_stop(terminal->pause_timer);
}

static void
stop_throttling(void *arg)
{
	struct terminal *terminal = arg;

	terminal->throttled = terminal->lossless = false;
	set_paused(terminal, false);
}

_Static_assert(TERMINAL_BACKLOG_BYTES + PROCESS_DRAIN_BYTES < TRANSCRIPT_MAX_BYTES,
    "a drain just before the pause must not push out what has not been read");

static void
apply_backpressure(struct terminal *terminal)
{
	uint64_t end = transcript_text(terminal->transcript)->end;

	set_paused(terminal,
	    terminal->throttled && end >= terminal->throttled_from + TERMINAL_BACKLOG_BYTES);
}

void
terminal_throttle(struct terminal *terminal, uint64_t offset)
{
	if (terminal->phase != PHASE_RUNNING && !terminal->lossless)
		return;
	terminal->throttled = true;
	terminal->throttled_from = offset;
	apply_backpressure(terminal);
}

static void
send_typeahead(void *arg)
{
	struct terminal *terminal = arg;

	timer_stop(terminal->keys_timer);
	process_write(process_of(terminal), terminal->typeahead.data, terminal->typeahead.length);
	buf_free(&terminal->typeahead);
}

static void
on_output(void *arg, enum process_stream stream UNUSED, const char *bytes, size_t length)
{
	struct terminal *terminal = arg;

	transcript_feed(terminal->transcript, bytes, length);
	display_bytes(terminal, bytes, length);
	apply_backpressure(terminal);
	if (terminal->phase == PHASE_PROMPT && terminal->typeahead.length > 0)
		send_typeahead(terminal);
}

static void
give_prompt(struct terminal *terminal)
{
	terminal->phase = PHASE_PROMPT;
	stop_throttling(terminal);
	transcript_break(terminal->transcript);
	shell_show_prompt(terminal->shell);
	if (terminal->typeahead.length > 0)
		timer_start(terminal->keys_timer, PROMPT_MAX_S);
}

/* If input cannot be discarded it might reach a prompt, so the shell must go. */
static void
discard_input(struct terminal *terminal)
{
	process_discard_unwritten(process_of(terminal));
	if (!pty_discard_input(pty_of(terminal)))
		terminal_kill(terminal);
	terminal->caller_typed = terminal->person_typed = false;
}

/* While the shell sleeps we draw its prompt, and the real one replaces it at the first key. */
static void
offer_shell(struct terminal *terminal, bool person_is_typing)
{
	terminal_notify(terminal, TERMINAL_READY);
	if (terminal->phase != PHASE_READY || terminal->killed)
		return;
	if (person_is_typing)
		give_prompt(terminal);
	else
		display_prompt(terminal);
}

static void
become_ready(struct terminal *terminal, int status)
{
	enum terminal_phase was = terminal->phase;

	if (terminal->caller_typed)
		discard_input(terminal);
	process_drain(process_of(terminal));
	if (!terminal->lossless)
		stop_throttling(terminal);
	timer_stop(terminal->startup_timer);
	timer_stop(terminal->keys_timer);
	terminal->phase = PHASE_READY;
	if (was != PHASE_READY) {
		transcript_finish(terminal->transcript);
		display_fresh_line(terminal);
	}
	if (was == PHASE_RUNNING) {
		terminal->exit_code = status;
		level_end_line(terminal);
	} else if (was == PHASE_STARTING) {
		level_end_startup(terminal);
	}
	if (was == PHASE_RUNNING || was == PHASE_STARTING)
		terminal_notify(terminal, TERMINAL_ENDED);
	offer_shell(terminal,
	    terminal->person_typed || terminal->typeahead.length > 0 ||
		(terminal->persons_command && pty_has_input(pty_of(terminal))));
}

/* Contained programs can make the shell say this, so it never takes the keys from a wider line. */
static void
on_ready(void *arg, int status, const char *cwd)
{
	struct terminal *terminal = arg;

	if (terminal->killed || terminal->ending || wider_running(terminal->wider) != NULL)
		return;
	free(terminal->cwd);
	terminal->cwd = xstrdup(cwd);
	become_ready(terminal, status);
}

static void
on_wider_exited(void *arg, int exit_code)
{
	struct terminal *terminal = arg;

	terminal->caller_typed = terminal->person_typed = false;
	if (!terminal->killed && !terminal->ending)
		become_ready(terminal, exit_code);
}

static void
begin_command(struct terminal *terminal, const char *command, bool persons)
{
	free(terminal->command);
	terminal->command = xstrdup(command);
	terminal->persons_command = persons;
	terminal->command_started_s = clock_steady_s();
	terminal->exit_code = -1;
	terminal->command_at = terminal->output_at = transcript_text(terminal->transcript)->end;
	transcript_pin(terminal->transcript);
}

int
terminal_note_caller(const struct terminal *terminal, const char *caller, struct error *err)
{
	return terminal->shell == NULL ? 0
				       : token_commands_add(terminal->agent->options->state_dir,
					     caller, process_keeper_pid(process_of(terminal)), err);
}

static void
begin_callers_command(struct terminal *terminal, const char *command, bool lossless)
{
	/* What the person typed ahead was not meant for this command. */
	buf_free(&terminal->typeahead);
	process_drain(shell_process(terminal->shell));
	transcript_finish(terminal->transcript);
	begin_command(terminal, command, false);
	display_command(terminal, command);
	terminal->output_at = transcript_text(terminal->transcript)->end;
	stop_throttling(terminal);
	terminal->lossless = lossless;
	terminal_throttle(terminal, terminal->output_at);
}

int
terminal_run(struct terminal *terminal, const json_t *call, const char *command, bool lossless,
    struct error *err)
{
	bool is_wider = terminal->contained != NULL && !call_is_contained(call);

	if (level_check_line(terminal, call, err) == -1)
		return -1;
	if (terminal->last_key_s > 0)
		discard_input(terminal);
	if (is_wider && wider_start(terminal->wider, call, command, err) == -1)
		return -1;
	terminal->phase = is_wider ? PHASE_RUNNING : PHASE_SUBMITTED;
	level_begin_line(terminal, call, command);
	begin_callers_command(terminal, command, lossless);
	if (!is_wider && !terminal->killed)
		shell_run(terminal->shell, command, call, terminal->cwd);
	return 0;
}

static void
on_started(void *arg)
{
	struct terminal *terminal = arg;

	if (terminal->phase != PHASE_SUBMITTED || terminal->ending)
		return;
	terminal->phase = PHASE_RUNNING;
	terminal_notify(terminal, TERMINAL_STARTED);
}

static void
on_entered(void *arg, const char *command)
{
	struct terminal *terminal = arg;

	if (terminal->phase != PHASE_PROMPT)
		return;
	terminal->phase = PHASE_RUNNING;
	terminal->person_typed = false;
	level_begin_line(terminal, terminal->call, command);
	begin_command(terminal, command, true);
}

static bool
restart_without_bashrc(struct terminal *terminal)
{
	struct error err;

	display_fresh_line(terminal);
	if (terminal->skipped_bashrc || terminal->contained != NULL) {
		display_line(
		    terminal, "signalbox: bash did not start; it must be version 5.1 or later");
		return false;
	}
	terminal->skipped_bashrc = true;
	display_line(terminal, "signalbox: ~/.bashrc hung or ended the shell, so it is left out");
	if (start_shell(terminal, &err) == 0)
		return true;
	display_line(terminal, err.message);
	return false;
}

static void
finish_exit(struct terminal *terminal)
{
	stop_throttling(terminal);
	timer_stop(terminal->startup_timer);
	timer_stop(terminal->keys_timer);
	shell_free(terminal->shell);
	terminal->shell = NULL;
	transcript_finish(terminal->transcript);
	if (terminal->phase == PHASE_STARTING && !terminal->killed &&
	    restart_without_bashrc(terminal))
		return;
	terminal->phase = PHASE_EXITED;
	terminal->exit_code = terminal->shells_exit_code;
	level_end_line(terminal);
	terminal_notify(terminal, TERMINAL_EXITED);
}

static void
on_exited(void *arg, int exit_code)
{
	struct terminal *terminal = arg;

	terminal->shells_exit_code = exit_code;
	terminal->ending = wider_end_all(terminal->wider);
	if (!terminal->ending) {
		finish_exit(terminal);
		return;
	}
	terminal->phase = PHASE_SUBMITTED;
	timer_start(terminal->end_timer, END_POLL_S);
}

static void
on_end_poll(void *arg)
{
	on_exited(arg, ((struct terminal *)arg)->shells_exit_code);
}

/* If the agent was stopped meanwhile, the shell may have been ready in time. */
static void
on_startup_timeout(void *arg)
{
	struct terminal *terminal = arg;

	if (shell_has_spoken(terminal->shell))
		timer_start(terminal->startup_timer, PROMPT_MAX_S);
	else
		process_kill(process_of(terminal));
}

static int
start_shell(struct terminal *terminal, struct error *err)
{
	static const struct shell_callbacks callbacks = { on_output, on_ready, on_started,
		on_entered, on_exited };

	terminal->shell = shell_start(terminal->agent,
	    &(struct shell_options){
		.cwd = terminal->cwd,
		.contained = terminal->contained,
		.watch = terminal->contained == NULL ? level_renew_watch(terminal) : NULL,
		.unconfined = terminal->sandbox_lifted,
		.unasked = call_is_unasked(terminal->call),
		.skip_bashrc = terminal->skipped_bashrc,
		.columns = terminal->columns,
		.rows = terminal->rows,
		.callbacks = &callbacks,
		.arg = terminal,
	    },
	    err);
	if (terminal->shell == NULL)
		return -1;
	timer_start(terminal->startup_timer, STARTUP_MAX_S);
	return 0;
}

struct terminal *
terminal_new(struct agent *agent, const struct terminal_options *options, struct error *err)
{
	struct terminal *terminal = xmalloc(sizeof(*terminal));

	*terminal = (struct terminal){
		.agent = agent,
		.name = xstrdup(options->name),
		.owner = xstrdup(options->owner),
		.sandbox_lifted = options->sandbox_lifted,
		.exit_code = -1,
		.bytes.capacity = BYTES_KEPT,
		.screen = screen_new(DEFAULT_COLUMNS, DEFAULT_ROWS),
		.transcript = transcript_new(),
		.cwd = xstrdup(options->cwd),
		.columns = DEFAULT_COLUMNS,
		.rows = DEFAULT_ROWS,
		.startup_timer = timer_new(agent->base, on_startup_timeout, terminal),
		.keys_timer = timer_new(agent->base, send_typeahead, terminal),
		.pause_timer = timer_new(agent->base, stop_throttling, terminal),
		.end_timer = timer_new(agent->base, on_end_poll, terminal),
		.wider = wider_new(terminal, on_output, on_wider_exited),
	};
	TAILQ_INIT(&terminal->watchers);
	if (level_open(terminal, options->call, err) == 0 && start_shell(terminal, err) == 0)
		return terminal;
	terminal_free(terminal);
	return NULL;
}

void
terminal_free(struct terminal *terminal)
{
	shell_free(terminal->shell);
	wider_free(terminal->wider);
	level_close(terminal);
	timer_free(terminal->end_timer);
	timer_free(terminal->startup_timer);
	timer_free(terminal->keys_timer);
	timer_free(terminal->pause_timer);
	buf_free(&terminal->typeahead);
	ring_free(&terminal->bytes);
	screen_free(terminal->screen);
	transcript_free(terminal->transcript);
	free(terminal->name);
	free(terminal->owner);
	free(terminal->command);
	free(terminal->cwd);
	free(terminal);
}

void
terminal_kill(struct terminal *terminal)
{
	terminal->killed = true;
	terminal->agent->terminals_changed(terminal->agent);
	wider_end_all(terminal->wider);
	if (terminal->shell != NULL)
		process_kill(shell_process(terminal->shell));
}

void
terminal_watch(struct terminal *terminal, struct terminal_watcher *watcher)
{
	TAILQ_INSERT_TAIL(&terminal->watchers, watcher, link);
}

void
terminal_unwatch(struct terminal *terminal, struct terminal_watcher *watcher)
{
	TAILQ_REMOVE(&terminal->watchers, watcher, link);
}

void
terminal_reclaim_prompt(struct terminal *terminal)
{
	double now = clock_steady_s();

	if (now - terminal->last_key_s < PERSON_PAUSE_S ||
	    now - terminal->last_reclaim_s < PERSON_PAUSE_S)
		return;
	terminal->last_reclaim_s = now;
	shell_interrupt(terminal->shell);
}

static int
check_room(const struct terminal *terminal, size_t length, struct error *err)
{
	if (terminal->shell == NULL || terminal->killed)
		return error_set(
		    err, ERR_CONFLICT, "the shell of terminal %s has exited", terminal->id);
	if (process_unwritten(process_of(terminal)) + terminal->typeahead.length + length >
	    TERMINAL_INPUT_MAX_BYTES)
		return error_set(err, ERR_BUSY,
		    "terminal %s has %zu KiB of input waiting; let the program read it first",
		    terminal->id, TERMINAL_INPUT_MAX_BYTES >> 10);
	return 0;
}

static size_t
longest_line(const char *bytes, size_t length)
{
	size_t longest = 0, current = 0;

	for (size_t at = 0; at < length; at++) {
		current = bytes[at] == '\r' || bytes[at] == '\n' ? 0 : current + 1;
		longest = current > longest ? current : longest;
	}
	return longest;
}

int
terminal_send(struct terminal *terminal, const char *bytes, size_t length, struct error *err)
{
	bool interrupts = length == 1 && *bytes == CTRL_C;

	if (check_room(terminal, interrupts ? 0 : length, err) == -1)
		return -1;
	if (terminal->phase != PHASE_RUNNING)
		return error_set(err, ERR_CONFLICT,
		    "no program is running in terminal %s, so nothing was sent; "
		    "use terminal_exec to run a command",
		    terminal->id);
	if (terminal->persons_command && !interrupts)
		return error_set(err, ERR_CONFLICT,
		    "the person at terminal %s started its program, so it takes no input from "
		    "callers except ctrl-c",
		    terminal->id);
	if (pty_is_line_mode(pty_of(terminal)) && longest_line(bytes, length) > PTY_LINE_MAX_BYTES)
		return error_set(err, ERR_TOO_LARGE,
		    "a terminal takes lines of up to %d bytes; send shorter ones, or use a file",
		    PTY_LINE_MAX_BYTES);
	/* Behind input that the program does not read, Ctrl-C would never arrive. */
	if (interrupts && terminal->caller_typed)
		discard_input(terminal);
	terminal->caller_typed = true;
	process_write(process_of(terminal), bytes, length);
	return 0;
}

int
terminal_type(struct terminal *terminal, const char *bytes, size_t length, struct error *err)
{
	if (check_room(terminal, length, err) == -1)
		return -1;
	if (length == 0)
		return 0;
	terminal->last_key_s = clock_steady_s();
	terminal->person_typed = true;
	if (terminal->phase == PHASE_READY || terminal->phase == PHASE_STARTING ||
	    terminal->typeahead.length > 0)
		buf_append(&terminal->typeahead, bytes, length);
	else
		process_write(process_of(terminal), bytes, length);
	if (terminal->phase == PHASE_READY) {
		display_erase_line(terminal);
		give_prompt(terminal);
	}
	return 0;
}

void
terminal_resize(struct terminal *terminal, int columns, int rows)
{
	terminal->columns = columns;
	terminal->rows = rows;
	screen_resize(terminal->screen, columns, rows);
	if (terminal->shell == NULL)
		return;
	pty_resize(process_pty(shell_process(terminal->shell)), columns, rows);
	pty_resize(pty_of(terminal), columns, rows);
}

void
terminal_drain(struct terminal *terminal)
{
	if (terminal->shell != NULL && !terminal->paused)
		process_drain(process_of(terminal));
}

bool
terminal_is_busy(const struct terminal *terminal)
{
	return terminal->phase == PHASE_STARTING || terminal->phase == PHASE_SUBMITTED ||
	    terminal->phase == PHASE_RUNNING;
}

bool
terminal_echoes_input(const struct terminal *terminal)
{
	return terminal->phase == PHASE_RUNNING && !pty_hides_lines(pty_of(terminal));
}

bool
terminal_awaits_input(const struct terminal *terminal)
{
	return terminal->phase == PHASE_RUNNING && !level_is_held(terminal) &&
	    process_unwritten(process_of(terminal)) == 0 &&
	    pty_is_awaited(pty_of(terminal), process_keeper_pid(process_of(terminal)));
}

const char *
terminal_cwd(struct terminal *terminal)
{
	if (terminal->shell != NULL) {
		char *cwd = osdep_cwd(process_pid(shell_process(terminal->shell)), terminal->cwd);
		free(terminal->cwd);
		terminal->cwd = cwd;
	}
	return terminal->cwd;
}
