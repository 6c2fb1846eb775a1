#include "agent/terminal/terminal.h"

#include <string.h>

#include "agent/terminal/osdep.h"
#include "agent/terminal/pty.h"
#include "agent/terminal/shell.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/token_commands.h"

#define BYTES_KEPT KIB(256)
#define DEFAULT_COLUMNS 120
#define DEFAULT_ROWS 40
#define SHOWN_COMMAND_MAX_BYTES KIB(2)
#define STARTUP_MAX_S 12
#define PROMPT_MAX_S 0.5
#define PERSON_PAUSE_S 0.3
#define PAUSE_MAX_S 5

#define CTRL_C '\x03'
#define ERASE_LINE "\r\x1b[K"
/* Plain colours and letters, and a visible cursor. */
#define PLAIN_TEXT "\x1b[m\x1b(B\x1b[?25h"
#define MAIN_SCREEN "\x1b[?1049l"

static int start_shell(struct terminal *terminal, struct error *err);

static struct process *
process_of(const struct terminal *terminal)
{
	return shell_process(terminal->shell);
}

static int
pty_of(const struct terminal *terminal)
{
	return process_pty(process_of(terminal));
}

static void
notify_watchers(struct terminal *terminal, enum terminal_event event)
{
	struct terminal_watcher *watcher, *next;

	for (watcher = TAILQ_FIRST(&terminal->watchers); watcher != NULL; watcher = next) {
		next = TAILQ_NEXT(watcher, link);
		watcher->notify(watcher->arg, event);
	}
}

/* For people alone: it leaves the transcript as it is. */
static void
show(struct terminal *terminal, const char *bytes, size_t length)
{
	ring_append(&terminal->bytes, bytes, length);
	screen_feed(terminal->screen, bytes, length);
	notify_watchers(terminal, TERMINAL_OUTPUT);
}

static void
show_text(struct terminal *terminal, const char *text)
{
	show(terminal, text, strlen(text));
}

/* Clears up after a program, so that the next prompt has a line to itself. */
static void
show_fresh_line(struct terminal *terminal)
{
	if (screen_is_alternate(terminal->screen))
		show_text(terminal, MAIN_SCREEN);
	show_text(terminal, PLAIN_TEXT);
	if (!screen_at_line_start(terminal->screen))
		show_text(terminal, "\r\n");
}

static void
add_line(struct terminal *terminal, const char *text)
{
	transcript_add_line(terminal->transcript, text);
	show_text(terminal, text);
	show_text(terminal, "\r\n");
}

/* What the shell's own prompt looks like, and the command after it. */
static char *
prompt_line(const struct terminal *terminal, const char *command)
{
	const char *home = terminal->agent->home;
	bool at_home = strlen(home) > 1 && path_is_within(terminal->cwd, home);
	char *folder = text_escaped(terminal->cwd + (at_home ? strlen(home) : 0), KIB(1));
	char *shown = text_escaped(command, SHOWN_COMMAND_MAX_BYTES);
	char *line = xasprintf("%s%s$ %s", at_home ? "~" : "", folder, shown);

	free(folder);
	free(shown);
	return line;
}

static void
set_paused(struct terminal *terminal, bool paused)
{
	if (paused == terminal->paused)
		return;
	terminal->paused = paused;
	process_pause_output(process_of(terminal), paused);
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
	show(terminal, bytes, length);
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
	notify_watchers(terminal, TERMINAL_READY);
	if (terminal->phase != PHASE_READY || terminal->killed)
		return;
	if (person_is_typing) {
		give_prompt(terminal);
		return;
	}
	char *prompt = prompt_line(terminal, "");
	show_text(terminal, ERASE_LINE);
	show_text(terminal, prompt);
	free(prompt);
}

static void
on_ready(void *arg, int status, const char *cwd)
{
	struct terminal *terminal = arg;
	enum terminal_phase was = terminal->phase;

	if (terminal->killed)
		return;
	if (terminal->caller_typed)
		discard_input(terminal);
	process_drain(process_of(terminal));
	if (!terminal->lossless)
		stop_throttling(terminal);
	timer_stop(terminal->startup_timer);
	timer_stop(terminal->keys_timer);
	free(terminal->cwd);
	terminal->cwd = xstrdup(cwd);
	terminal->phase = PHASE_READY;
	if (was != PHASE_READY) {
		transcript_finish(terminal->transcript);
		show_fresh_line(terminal);
	}
	if (was == PHASE_RUNNING)
		terminal->exit_code = status;
	if (was == PHASE_RUNNING || was == PHASE_STARTING)
		notify_watchers(terminal, TERMINAL_ENDED);
	offer_shell(terminal,
	    terminal->person_typed || terminal->typeahead.length > 0 ||
		(terminal->persons_command && pty_has_input(pty_of(terminal))));
}

static void
begin_command(struct terminal *terminal, const char *command, bool persons)
{
	free(terminal->command);
	terminal->command = xstrdup(command);
	terminal->persons_command = persons;
	terminal->exit_code = -1;
	terminal->command_at = terminal->output_at = transcript_text(terminal->transcript)->end;
	transcript_pin(terminal->transcript);
}

int
terminal_note_caller(const struct terminal *terminal, const char *caller, struct error *err)
{
	return terminal->shell == NULL
	    ? 0
	    : token_commands_add(terminal->agent->options->state_dir, caller,
		  process_keeper_pid(shell_process(terminal->shell)), err);
}

void
terminal_run(struct terminal *terminal, const char *command, bool lossless)
{
	char *line = prompt_line(terminal, command);

	terminal->phase = PHASE_SUBMITTED;
	/* What the person typed ahead was not meant for this command. */
	buf_free(&terminal->typeahead);
	if (terminal->last_key_s > 0)
		discard_input(terminal);
	process_drain(process_of(terminal));
	transcript_finish(terminal->transcript);
	begin_command(terminal, command, false);
	show_text(terminal, ERASE_LINE);
	add_line(terminal, line);
	free(line);
	terminal->output_at = transcript_text(terminal->transcript)->end;
	stop_throttling(terminal);
	terminal->lossless = lossless;
	terminal_throttle(terminal, terminal->output_at);
	if (!terminal->killed)
		shell_run(terminal->shell, command);
}

static void
on_started(void *arg)
{
	struct terminal *terminal = arg;

	if (terminal->phase != PHASE_SUBMITTED)
		return;
	terminal->phase = PHASE_RUNNING;
	notify_watchers(terminal, TERMINAL_STARTED);
}

static void
on_entered(void *arg, const char *command)
{
	struct terminal *terminal = arg;

	if (terminal->phase != PHASE_PROMPT)
		return;
	terminal->phase = PHASE_RUNNING;
	terminal->person_typed = false;
	begin_command(terminal, command, true);
}

static bool
restart_without_bashrc(struct terminal *terminal)
{
	struct error err;

	show_fresh_line(terminal);
	if (terminal->skipped_bashrc) {
		add_line(
		    terminal, "signalbox: bash did not start; it must be version 5.1 or later");
		return false;
	}
	terminal->skipped_bashrc = true;
	add_line(terminal, "signalbox: ~/.bashrc hung or ended the shell, so it is left out");
	if (start_shell(terminal, &err) == 0)
		return true;
	add_line(terminal, err.message);
	return false;
}

static void
on_exited(void *arg, int exit_code)
{
	struct terminal *terminal = arg;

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
	terminal->exit_code = exit_code;
	notify_watchers(terminal, TERMINAL_EXITED);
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
		.unconfined = terminal->sandbox_lifted,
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
	};
	TAILQ_INIT(&terminal->watchers);
	if (start_shell(terminal, err) == 0)
		return terminal;
	terminal_free(terminal);
	return NULL;
}

void
terminal_free(struct terminal *terminal)
{
	shell_free(terminal->shell);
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
	if (terminal->shell != NULL)
		process_kill(process_of(terminal));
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
		show_text(terminal, ERASE_LINE);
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
	if (terminal->shell != NULL)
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
	return terminal->phase == PHASE_RUNNING &&
	    pty_is_awaited(pty_of(terminal), process_keeper_pid(process_of(terminal)));
}

const char *
terminal_cwd(struct terminal *terminal)
{
	if (terminal->shell != NULL) {
		char *cwd = osdep_cwd(process_pid(process_of(terminal)), terminal->cwd);
		free(terminal->cwd);
		terminal->cwd = cwd;
	}
	return terminal->cwd;
}
