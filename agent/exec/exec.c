/*
 * A command waits for exec's request, runs, and ends its job. It is freed once exec has been sent
 * the rest of its output, or has gone.
 */
#include "agent/exec/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/exec/client_variables.h"
#include "agent/exec/output.h"
#include "agent/exec/script.h"
#include "agent/mask/masks.h"
#include "agent/spawn/call_environment.h"
#include "agent/spawn/capture.h"
#include "agent/spawn/job_program.h"
#include "agent/spawn/variables.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/shell_words.h"
#include "lib/text.h"

#define REQUEST_WAIT_S 20
#define PROGRESS_EVERY_S 2
/* With `exec > >(tee log)` and the like, the last output comes just after the shell's exit. */
#define LATE_OUTPUT_WAIT_S 0.1
#define LATE_OUTPUT_CHECK_S 0.002
#define UNREAD_KEYS_MAX_BYTES MIB(4) /* further ones are dropped */

struct execs {
	LIST_HEAD(, exec) all;
	json_t *toolchains; /* see client_variables.h */
};

struct exec {
	LIST_ENTRY(exec) link;
	struct agent *agent;
	struct job *job; /* NULL once it has ended */
	const json_t *arguments;
	char *cwd;
	struct exec_connection *connection;
	struct timer *timer; /* for the request, then for progress, then for late output */

	struct channel_setup setup;
	struct job_program program;
	struct exec_output *output;
	struct capture texts[2]; /* in which a sandboxed command's refusals are looked for */
	int cwd_pipe;
	int exit_code;
	double exited_s; /* 0 until then */
};

static void
exec_free(void *arg)
{
	struct exec *exec = arg;

	LIST_REMOVE(exec, link);
	/* What it has left running must not fill its pipes. */
	if (exec->program.process != NULL)
		process_pause_output(exec->program.process, false);
	job_program_clear(&exec->program);
	exec_output_free(exec->output);
	exec_connection_free(exec->connection);
	timer_free(exec->timer);
	for (size_t i = 0; i < COUNT_OF(exec->texts); i++)
		capture_free(&exec->texts[i]);
	if (exec->cwd_pipe != -1)
		close(exec->cwd_pipe);
	free(exec->cwd);
	free(exec);
}

static void
refuse(struct exec *exec, const struct error *err)
{
	struct job *job = exec->job;

	exec_free(exec);
	job_refuse(job, err);
}

static enum channel_stream
stream_of(const struct exec *exec, enum process_stream stream)
{
	if (stream == PROCESS_STDERR)
		return CHANNEL_STDERR;
	return stream == PROCESS_STDOUT && channel_has_terminal(&exec->setup) ? CHANNEL_TERMINAL
									      : CHANNEL_STDOUT;
}

static void
on_output(void *arg, enum process_stream from, const char *bytes, size_t length)
{
	struct exec *exec = arg;
	enum channel_stream stream = stream_of(exec, from);
	bool may_be_stderr = stream != CHANNEL_STDOUT || exec->setup.merges_stderr;

	if (exec->program.contained == NULL && exec->program.confined)
		capture_add(
		    &exec->texts[may_be_stderr ? PROCESS_STDERR : PROCESS_STDOUT], bytes, length);
	exec_output_add(exec->output, stream, bytes, length);
	if (exec_connection_is_behind(exec->connection))
		process_pause_output(exec->program.process, true);
}

static void
send_ending(struct exec *exec, int exit_code)
{
	struct buf texts[COUNT_OF(exec->texts)] = { 0 };
	char *cwd = exec->cwd_pipe != -1 ? exec_script_read_cwd(exec->cwd_pipe) : NULL;

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		capture_finish(&exec->texts[i], &texts[i]);
	char *note = job_program_take_note(&exec->program, texts, exit_code != 0);

	exec_output_finish(exec->output, note);
	if (cwd != NULL)
		exec_connection_send(exec->connection, CHANNEL_FOLDER_PATH, cwd, strlen(cwd));
	exec_connection_send(exec->connection, CHANNEL_EXIT, &exit_code, sizeof(exit_code));
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		buf_free(&texts[i]);
	free(note);
	free(cwd);
}

static void
finish(struct exec *exec)
{
	struct job *job = exec->job;
	int exit_code = exec->exit_code;

	process_drain(exec->program.process);
	send_ending(exec, exit_code);
	exec->job = NULL;
	timer_stop(exec->timer);
	process_pause_output(exec->program.process, false);
	job_program_clear(&exec->program);
	if (!exec_connection_is_behind(exec->connection))
		exec_free(exec);
	job_succeed(job, json_build("{s:i}", "exit_code", exit_code));
}

static void
await_late_output(struct exec *exec)
{
	if (process_has_writers(exec->program.process) &&
	    clock_steady_s() - exec->exited_s < LATE_OUTPUT_WAIT_S)
		timer_start(exec->timer, LATE_OUTPUT_CHECK_S);
	else
		finish(exec);
}

static void
on_exited(void *arg, int exit_code)
{
	struct exec *exec = arg;

	exec->exit_code = exit_code;
	exec->exited_s = clock_steady_s();
	await_late_output(exec);
}

static int
set_up_child(void *arg, struct error *err UNUSED)
{
	const struct channel_setup *setup = arg;

	umask(setup->umask);
	if (channel_has_terminal(setup))
		tcsetattr(STDIN_FILENO, TCSANOW, &setup->modes);
	return 0;
}

static struct process_options
process_options_of(struct exec *exec, const struct exec_request *request)
{
	const struct channel_setup *setup = &exec->setup;
	struct process_options options = {
		.cwd = exec->cwd,
		.stdin_fd = request->input != -1 ? request->input : 0,
		.merge_stderr = setup->merges_stderr,
		.keep_background = true,
		.background_output = true,
		.before_exec = set_up_child,
		.before_exec_arg = &exec->setup,
		.output = on_output,
		.exited = on_exited,
		.arg = exec,
	};

	if (channel_has_terminal(setup)) {
		options.pty_columns = setup->size.ws_col != 0 ? setup->size.ws_col : 80;
		options.pty_rows = setup->size.ws_row != 0 ? setup->size.ws_row : 24;
		options.pipe_stdout = !setup->is_terminal[STDOUT_FILENO];
		options.pipe_stderr = !setup->is_terminal[STDERR_FILENO];
	}
	return options;
}

static json_t *
adopt_variables(const struct exec *exec, const struct exec_request *request)
{
	json_t *variables = client_variables_read(
	    exec->agent, &request->variables, json_get_bool(exec->arguments, "sandbox", true));

	masks_add_environment(exec->agent, variables);
	if (call_is_contained(job_message(exec->job)))
		client_variables_open_toolchains(
		    exec->agent, variables, exec->agent->execs->toolchains);
	return variables;
}

static int
start_command(struct exec *exec, const struct exec_request *request, struct error *err)
{
	struct job_program_options options = { .process = process_options_of(exec, request),
		.line = json_get_text(exec->arguments, "command"),
		.arguments = exec->arguments };
	int ends[2] = { -1, -1 }, status = -1;

	if (exec->setup.tells_cwd) {
		if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) == -1)
			return error_set(err, ERR_BUSY, "cannot start bash: %s", strerror(errno));
		exec->cwd_pipe = ends[0];
		options.process.descriptors[0] =
		    (struct process_descriptor){ ends[1], EXEC_SCRIPT_CWD_FD };
	}
	char **argv = exec_script_argv(exec->agent, options.line, &exec->setup, err);
	json_t *variables = adopt_variables(exec, request);

	options.process.argv = (const char *const *)argv;
	options.variables = variables;
	if (argv != NULL)
		status = job_program_start(&exec->program, exec->agent, exec->job, &options, err);
	if (ends[1] != -1)
		close(ends[1]);
	json_decref(variables);
	shell_words_free(argv);
	return status;
}

static int
check_request(const struct exec *exec, const struct exec_request *request, struct error *err)
{
	if (request->variables.overflowed)
		return error_set(err, ERR_TOO_LARGE,
		    "nothing ran, as the client's environment is over %zu MiB; start it with a smaller one",
		    VARIABLES_MAX_BYTES / MIB(1));
	if (!text_equal(buf_text(&request->folder), exec->cwd))
		return error_set(err, ERR_CONFLICT,
		    "nothing ran, as the command was judged for %s but started in %s; send it again, with `cd FOLDER &&` in front if it needs another folder",
		    exec->cwd, buf_text(&request->folder));
	return 0;
}

/* After a no the job is gone, and must not have been told to free this. */
static bool
may_still_act(struct exec *exec)
{
	job_on_abandoned(exec->job, NULL, NULL);
	if (!job_may_act(exec->job)) {
		exec_free(exec);
		return false;
	}
	job_on_abandoned(exec->job, exec_free, exec);
	return true;
}

static void
on_requested(void *arg, struct exec_request *request)
{
	struct exec *exec = arg;
	struct error err;

	if (!may_still_act(exec))
		return;
	exec->setup = request->setup;
	if (check_request(exec, request, &err) == -1 || start_command(exec, request, &err) == -1) {
		refuse(exec, &err);
		return;
	}
	if (request->input != -1)
		close(request->input);
	request->input = -1;
	exec->output = exec_output_new(
	    exec->agent, exec->connection, json_get_bool(job_message(exec->job), "mask", false));
	exec_connection_send(exec->connection, CHANNEL_STARTED, "", 0);
	timer_start(exec->timer, 0);
}

static void
pass_signal(const struct exec *exec, int number)
{
	struct process *process = exec->program.process;
	pid_t group = process_pid(process);
	pid_t foreground = channel_has_terminal(&exec->setup) ? tcgetpgrp(process_pty(process)) : 0;

	if (process_has_exited(process))
		return;
	if (number == SIGHUP &&
	    exec_script_ignores_hangup(json_get_text(exec->arguments, "command"), &exec->setup))
		process_kill(process);
	kill(-group, number);
	if (foreground > 0 && foreground != group)
		kill(-foreground, number);
}

static void
close_stream(const struct exec *exec, int closed)
{
	if (closed == CHANNEL_TERMINAL) {
		pass_signal(exec, SIGHUP);
		return;
	}
	for (enum process_stream stream = 0; stream < PROCESS_STREAMS; stream++)
		if ((int)stream_of(exec, stream) == closed)
			process_close_output(exec->program.process, stream);
}

static void
on_message(void *arg, const struct channel_message *message)
{
	const struct exec *exec = arg;
	struct process *process = exec->program.process;
	struct winsize size;
	int number;

	if (process == NULL)
		return;
	if (message->kind == CHANNEL_KEYS && process_unwritten(process) < UNREAD_KEYS_MAX_BYTES)
		process_write(process, message->body, message->length);
	else if (message->kind == CHANNEL_SIZE && channel_read_body(message, &size, sizeof(size)))
		ioctl(process_pty(process), TIOCSWINSZ, &size);
	else if (message->kind == CHANNEL_SIGNAL &&
	    channel_read_body(message, &number, sizeof(number)))
		pass_signal(exec, number);
	else if (message->kind == CHANNEL_CLOSED &&
	    channel_read_body(message, &number, sizeof(number)))
		close_stream(exec, number);
}

static void
on_flushed(void *arg)
{
	struct exec *exec = arg;

	if (exec->job == NULL)
		exec_free(exec);
	else if (exec->program.process != NULL)
		process_pause_output(exec->program.process, false);
}

static void
on_lost(void *arg)
{
	struct exec *exec = arg;
	struct error err;

	if (exec->job == NULL) {
		exec_free(exec);
	} else if (exec->program.process != NULL) {
		process_kill(exec->program.process);
	} else {
		error_set(&err, ERR_FAILED,
		    "nothing ran, as `signalbox exec` ended or fell silent first; send the command again");
		refuse(exec, &err);
	}
}

static void
on_timer(void *arg)
{
	struct exec *exec = arg;

	if (exec->program.process == NULL) {
		on_lost(exec);
	} else if (exec->exited_s != 0) {
		await_late_output(exec);
	} else {
		timer_start(exec->timer, PROGRESS_EVERY_S);
		job_progress(exec->job, NULL);
	}
}

void
exec_start(struct agent *agent, struct job *job, const char *cwd, const json_t *arguments,
    void (*again)(struct agent *agent, struct job *job, const json_t *arguments))
{
	static const struct exec_callbacks callbacks = { on_requested, on_message, on_flushed,
		on_lost };
	struct error err;

	if (!call_environment_is_ready(agent, job, cwd, arguments, again) || !job_take_slot(job))
		return;
	struct exec *exec = xmalloc(sizeof(*exec));

	*exec = (struct exec){
		.agent = agent,
		.job = job,
		.arguments = arguments,
		.cwd = xstrdup(cwd),
		.connection = exec_connection_open(
		    agent, json_get_text(job_message(job), "channel"), &callbacks, exec, &err),
		.timer = timer_new(agent->base, on_timer, exec),
		.texts = { { .max = CAPTURE_DEFAULT_BYTES }, { .max = CAPTURE_DEFAULT_BYTES } },
		.cwd_pipe = -1,
	};
	LIST_INSERT_HEAD(&agent->execs->all, exec, link);
	if (exec->connection == NULL) {
		refuse(exec, &err);
		return;
	}
	timer_start(exec->timer, REQUEST_WAIT_S);
	job_on_abandoned(job, exec_free, exec);
}

static int
start(struct agent *agent, struct error *err UNUSED)
{
	agent->execs = xcalloc(1, sizeof(*agent->execs));
	agent->execs->toolchains = json_build("{}");
	return 0;
}

static void
stop(struct agent *agent)
{
	if (agent->execs == NULL)
		return;
	for (struct exec *exec = LIST_FIRST(&agent->execs->all), *next; exec != NULL; exec = next) {
		next = LIST_NEXT(exec, link);
		exec_free(exec);
	}
	json_decref(agent->execs->toolchains);
	free(agent->execs);
}

const struct agent_part exec_part = { .start = start, .stop = stop };
