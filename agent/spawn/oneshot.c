#include "agent/spawn/oneshot.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "agent/spawn/call_environment.h"
#include "agent/spawn/capture.h"
#include "agent/spawn/environment.h"
#include "agent/spawn/spawn.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"
#include "protocol/token_commands.h"

#define PROGRESS_EVERY_S 2

struct oneshot {
	struct agent *agent;
	struct job *job;
	struct process *process;
	struct contained *contained; /* NULL unless it runs so */
	struct write_watch *watch;   /* NULL unless it is sandboxed, and can be watched */
	struct timer *deadline, *progress;
	double deadline_s, held_since_s; /* the second is 0 unless a connection is held */
	struct capture outputs[2];
	char *cwd;
	double timeout_s;
	bool confined, timed_out;
	json_t *result;
	void (*done)(struct job *job, json_t *result_take);
};

static void
oneshot_free(void *arg)
{
	struct oneshot *shot = arg;

	process_free(shot->process);
	contained_release(shot->contained);
	write_watch_release(shot->watch);
	timer_free(shot->deadline);
	timer_free(shot->progress);
	for (size_t i = 0; i < COUNT_OF(shot->outputs); i++) {
		buf_free(&shot->outputs[i].head);
		buf_free(&shot->outputs[i].tail);
	}
	json_decref(shot->result);
	free(shot->cwd);
	free(shot);
}

static void
on_output(void *arg, enum process_stream stream, const char *bytes, size_t length)
{
	capture_add(&((struct oneshot *)arg)->outputs[stream], bytes, length);
}

static void
on_deadline(void *arg)
{
	struct oneshot *shot = arg;

	if (process_has_exited(shot->process))
		return;
	shot->timed_out = true;
	process_kill(shot->process);
}

static void
report_progress(void *arg)
{
	struct oneshot *shot = arg;

	timer_start(shot->progress, PROGRESS_EVERY_S);
	job_progress(shot->job, NULL);
}

/* The time that the operator takes over a connection is not the command's, here or in the hub. */
static void
on_held(void *arg, bool held)
{
	struct oneshot *shot = arg;
	double now = clock_steady_s();

	if (held == (shot->held_since_s != 0))
		return;
	if (held) {
		timer_stop(shot->deadline);
		timer_start(shot->progress, 0);
	} else {
		shot->deadline_s += now - shot->held_since_s;
		timer_start(shot->deadline, shot->deadline_s > now ? shot->deadline_s - now : 0);
		timer_stop(shot->progress);
	}
	shot->held_since_s = held ? now : 0;
}

static char *
refusal_note(const struct oneshot *shot, const struct buf *texts, int exit_code)
{
	bool failed = exit_code != 0 || shot->timed_out, watched = write_watch_is_on(shot->watch);

	if (shot->contained != NULL)
		return call_take_note(shot->agent, shot->contained, shot->cwd, failed);
	char *note = write_watch_peek_note(shot->watch);

	if (note != NULL || !shot->confined || shot->timed_out)
		return note;
	note = sandbox_note(shot->agent->sandbox, shot->cwd, buf_text(&texts[PROCESS_STDERR]),
	    texts[PROCESS_STDERR].length, watched);
	/* On success, a refusal in stdout is more likely quoted than suffered. */
	if (note == NULL && failed)
		note = sandbox_note(shot->agent->sandbox, shot->cwd,
		    buf_text(&texts[PROCESS_STDOUT]), texts[PROCESS_STDOUT].length, watched);
	/* What it tried in passing is the least likely cause. */
	return note != NULL ? note : write_watch_take_note(shot->watch, failed);
}

static char *
make_note(const struct oneshot *shot, const struct buf *texts, int exit_code)
{
	char *refused = refusal_note(shot, texts, exit_code);

	if (!shot->timed_out)
		return refused;
	char *note =
	    xasprintf("timed out after %g s and was ended; raise timeout, or use a terminal%s%s",
		shot->timeout_s, refused != NULL ? ". Also, " : "", refused != NULL ? refused : "");
	free(refused);
	return note;
}

static void
on_exited(void *arg, int exit_code)
{
	static const char *const names[] = {
		[PROCESS_STDOUT] = "stdout", [PROCESS_STDERR] = "stderr"
	};
	struct oneshot *shot = arg, ended = *shot;
	struct buf texts[COUNT_OF(names)] = { 0 };
	json_t *result = json_incref(shot->result);

	/* Whatever it made of the signal, a program that was cut short must not look successful. */
	json_object_set_new(
	    result, "exit_code", json_integer(shot->timed_out ? -SIGKILL : exit_code));
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		capture_finish(&shot->outputs[i], &texts[i]);
		json_object_set_new(
		    result, names[i], json_bytes(buf_text(&texts[i]), texts[i].length));
	}
	json_object_set_new(result, "timed_out", json_boolean(shot->timed_out));
	char *note = make_note(shot, texts, exit_code);
	if (note != NULL)
		json_object_set_new(result, "note", json_text(note));
	free(note);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		buf_free(&texts[i]);
	oneshot_free(shot);
	ended.done(ended.job, result);
}

/* In the child, so that the program cannot be quicker. */
static int
note_caller(void *arg, struct error *err)
{
	const struct oneshot *shot = arg;

	return token_commands_add(
	    shot->agent->options->state_dir, job_caller(shot->job), getppid(), err);
}

static char **
make_environment(const struct oneshot *shot, const struct oneshot_options *options)
{
	json_t *extra = json_object_get(options->arguments, "env");
	bool contained = shot->contained != NULL;
	json_t *variables = contained
	    ? call_contained_variables(shot->agent, shot->contained, options->cwd)
	    : call_wider_variables(shot->agent);
	enum command_level level =
	    contained ? LEVEL_CONTAINED : call_wider_level(job_message(shot->job));
	json_t *last = json_build("{}");

	json_object_update(last, extra);
	if (level == LEVEL_WIDER_UNASKED) {
		json_object_update_missing(last, variables);
		call_narrow_variables(shot->agent, last);
		if (json_object_get(extra, "BASH_ENV") == NULL)
			json_object_del(last, "BASH_ENV");
	}
	char **env = environment_for_command(options->cwd, variables, level, last);
	json_decref(variables);
	json_decref(last);
	return env;
}

/* Unlike execvp(), this takes no file in the working directory for the program. */
static char *
find_interpreter(char *const *env, const char *name, struct error *err)
{
	const char *path = "";

	for (; *env != NULL; env++)
		if (text_starts_with(*env, "PATH="))
			path = *env + strlen("PATH=");
	char *program = path_search(path, name, NULL, NULL);
	if (program == NULL)
		error_set(
		    err, ERR_FAILED, "%s is not on the agent's PATH; this skill needs it", name);
	return program;
}

static struct process *
start_program(
    struct oneshot *shot, const struct oneshot_options *options, char **env, struct error *err)
{
	const struct process_options process = {
		.argv = options->argv,
		.env = (const char *const *)env,
		.fresh_env = shot->contained != NULL,
		.cwd = options->cwd,
		.pipe_stdin = options->input != NULL,
		.keep_background = options->keep_background,
		.before_exec = note_caller,
		.before_exec_arg = shot,
		.output = on_output,
		.exited = on_exited,
		.arg = shot,
	};

	if (shot->watch != NULL)
		return spawn_watched(shot->agent, shot->watch, &process, SPAWN_REAL_CWD, err);
	return spawn_contained(shot->agent, shot->contained, &process,
	    SPAWN_REAL_CWD | (shot->confined ? 0 : SPAWN_UNCONFINED), err);
}

static int
launch(struct oneshot *shot, const struct oneshot_options *options, struct error *err)
{
	const json_t *call = job_message(shot->job);

	if (call_is_contained(call)) {
		shot->contained = contained_new(shot->agent->containment, call, options->line, err);
		if (shot->contained == NULL)
			return -1;
		contained_on_held(shot->contained, on_held, shot);
	} else if (shot->confined) {
		shot->watch = containment_watch_writes(shot->agent->containment);
	}
	char **env = make_environment(shot, options);
	char *interpreter = NULL;

	if (options->interpreter != NULL)
		options->argv[0] = interpreter = find_interpreter(env, options->interpreter, err);
	if (options->argv[0] != NULL)
		shot->process = start_program(shot, options, env, err);
	free(interpreter);
	shell_words_free(env);
	if (shot->process == NULL)
		return -1;
	if (options->input != NULL) {
		process_write(shot->process, options->input, strlen(options->input));
		process_close_stdin(shot->process);
	}
	shot->deadline_s = clock_steady_s() + shot->timeout_s;
	timer_start(shot->deadline, shot->timeout_s);
	return 0;
}

void
oneshot_start(struct agent *agent, struct job *job, const struct oneshot_options *options,
    json_t *result_take)
{
	size_t max =
	    (size_t)json_get_integer(options->arguments, "max_bytes", CAPTURE_DEFAULT_BYTES);
	struct error err;

	if (!call_environment_is_ready(
		agent, job, options->cwd, options->arguments, options->again) ||
	    !job_take_slot(job)) {
		json_decref(result_take);
		return;
	}
	struct oneshot *shot = xmalloc(sizeof(*shot));
	*shot = (struct oneshot){
		.agent = agent,
		.job = job,
		.deadline = timer_new(agent->base, on_deadline, shot),
		.progress = timer_new(agent->base, report_progress, shot),
		.outputs = { { .max = max }, { .max = max } },
		.cwd = xstrdup(options->cwd),
		.timeout_s = json_get_number(options->arguments, "timeout", 0),
		.confined = json_get_bool(options->arguments, "sandbox", true),
		.result = result_take,
		.done = options->done,
	};
	if (launch(shot, options, &err) == 0) {
		job_on_abandoned(job, oneshot_free, shot);
		return;
	}
	oneshot_free(shot);
	/* To an HTTP caller, "not found" would say that the route is wrong. */
	if (err.code == ERR_NOT_FOUND)
		err.code = ERR_FAILED;
	job_refuse(job, &err);
}
