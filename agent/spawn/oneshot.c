#include "agent/spawn/oneshot.h"

#include <signal.h>
#include <string.h>

#include "agent/spawn/call_environment.h"
#include "agent/spawn/capture.h"
#include "agent/spawn/job_program.h"
#include "lib/clock.h"
#include "lib/loop.h"

#define PROGRESS_EVERY_S 2

struct oneshot {
	struct agent *agent;
	struct job *job;
	struct job_program program;
	struct timer *deadline, *progress;
	double deadline_s, held_since_s; /* the second is 0 unless a connection is held */
	struct capture outputs[2];
	double timeout_s;
	bool timed_out;
	json_t *result;
	void (*done)(struct job *job, json_t *result_take);
};

static void
oneshot_free(void *arg)
{
	struct oneshot *shot = arg;

	job_program_clear(&shot->program);
	timer_free(shot->deadline);
	timer_free(shot->progress);
	for (size_t i = 0; i < COUNT_OF(shot->outputs); i++)
		capture_free(&shot->outputs[i]);
	json_decref(shot->result);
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

	if (process_has_exited(shot->program.process))
		return;
	shot->timed_out = true;
	process_kill(shot->program.process);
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
make_note(const struct oneshot *shot, const struct buf *texts, int exit_code)
{
	char *refused = job_program_take_note(
	    &shot->program, shot->timed_out ? NULL : texts, exit_code != 0 || shot->timed_out);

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

static int
start_program(struct oneshot *shot, const struct oneshot_options *options, struct error *err)
{
	const struct job_program_options wanted = {
		.process = { .argv = options->argv,
		    .cwd = options->cwd,
		    .pipe_stdin = options->input != NULL,
		    .keep_background = options->keep_background,
		    .output = on_output,
		    .exited = on_exited,
		    .arg = shot },
		.interpreter = options->interpreter,
		.line = options->line,
		.arguments = options->arguments,
		.held = on_held,
	};

	if (job_program_start(&shot->program, shot->agent, shot->job, &wanted, err) == -1)
		return -1;
	if (options->input != NULL) {
		process_write(shot->program.process, options->input, strlen(options->input));
		process_close_stdin(shot->program.process);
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
		.timeout_s = json_get_number(options->arguments, "timeout", 0),
		.result = result_take,
		.done = options->done,
	};
	if (start_program(shot, options, &err) == 0) {
		job_on_abandoned(job, oneshot_free, shot);
		return;
	}
	oneshot_free(shot);
	job_refuse(job, &err);
}
