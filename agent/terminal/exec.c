#include "agent/terminal/exec.h"

#include "agent/spawn/call_environment.h"
#include "agent/terminal/read.h"
#include "agent/terminal/table.h"
#include "agent/terminal/waiter.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/caller_id.h"
#include "protocol/facts.h"

#define BUSY_WAIT_S 2
#define RECLAIM_EVERY_S 0.05
#define MAX_ATTEMPTS 3

struct exec {
	struct waiter waiter;
	const json_t *arguments; /* the job's */
	double busy_at_s;
	int attempts;
	bool submitted;
};

static void
answer_started(struct exec *exec)
{
	struct terminal *terminal = exec->waiter.terminal;
	const json_t *arguments = exec->arguments;
	struct job *job = waiter_free(&exec->waiter);

	if (json_is_number(json_object_get(arguments, "wait")))
		read_answer(terminal, job, terminal->output_at, arguments);
	else
		job_succeed(job, json_text("Executed"));
}

static void
hand_over(struct exec *exec)
{
	struct waiter *waiter = &exec->waiter;
	struct error err;

	exec->submitted = true;
	timer_stop(waiter->deadline);
	if (terminal_run(waiter->terminal, job_message(waiter->job),
		json_get_text(exec->arguments, "command"),
		json_get_bool(exec->arguments, "lossless", false), &err) == -1)
		job_refuse(waiter_free(waiter), &err);
	else if (waiter->terminal->phase == PHASE_RUNNING)
		answer_started(exec);
}

static void
submit(struct exec *exec)
{
	struct waiter *waiter = &exec->waiter;
	struct error err;

	if (++exec->attempts > MAX_ATTEMPTS) {
		error_set(&err, ERR_BUSY,
		    "the shell was interrupted each time before the command started; it did not run");
		job_refuse(waiter_free(waiter), &err);
	} else if (terminal_note_caller(waiter->terminal, job_caller(waiter->job), &err) == -1) {
		job_refuse(waiter_free(waiter), &err);
	} else if (!job_may_act(waiter->job)) {
		waiter_free(waiter);
	} else {
		hand_over(exec);
	}
}

static void
fail_exited(const struct terminal *terminal, struct job *job)
{
	job_failf(job, ERR_CONFLICT,
	    "the shell of terminal %s has exited with code %d, so the command did not run; open "
	    "another with terminal_create",
	    terminal->id, terminal->exit_code);
}

static void
on_event(void *arg, enum terminal_event event)
{
	struct exec *exec = arg;
	struct waiter *waiter = &exec->waiter;
	const struct terminal *terminal = waiter->terminal;

	if (event == TERMINAL_EXITED && exec->submitted) {
		job_failf(waiter_free(waiter), ERR_OUTCOME_UNKNOWN,
		    "the shell of terminal %s exited as it was given the command", terminal->id);
	} else if (event == TERMINAL_EXITED) {
		fail_exited(terminal, waiter_free(waiter));
	} else if (event == TERMINAL_STARTED && exec->submitted) {
		answer_started(exec);
	} else if (event == TERMINAL_READY && terminal->phase == PHASE_READY) {
		submit(exec);
	}
}

static void
fail_busy(struct waiter *waiter)
{
	const struct terminal *terminal = waiter->terminal;
	struct job *job = waiter_free(waiter);

	if (terminal->phase == PHASE_PROMPT || terminal->command == NULL) {
		job_failf(job, ERR_BUSY,
		    "terminal %s is busy: a person is typing in it. Try again, or open another with "
		    "terminal_create",
		    terminal->id);
		return;
	}
	if (!caller_id_may_use(job_caller(job), terminal->owner)) {
		job_failf(job, ERR_BUSY,
		    "terminal %s is busy, so the command did not run; open one of your own with terminal_create",
		    terminal->id);
		return;
	}
	char *command = text_escaped(terminal->command, 200);
	job_failf(job, ERR_BUSY,
	    "terminal %s is busy with `%s`, so the command did not run. %s, stop it with "
	    "terminal_input key ctrl-c, or open another terminal with terminal_create",
	    terminal->id, command,
	    terminal_awaits_input(terminal)
		? "Give it the input that it waits for with terminal_input"
		: "Wait for it with terminal_read");
	free(command);
}

static void
keep_waiting(void *arg)
{
	struct exec *exec = arg;
	struct waiter *waiter = &exec->waiter;
	struct terminal *terminal = waiter->terminal;
	double now = clock_steady_s();

	/* A slow .bashrc has its own limit, and the caller could do nothing about it. */
	if (terminal->phase == PHASE_STARTING)
		exec->busy_at_s = now + BUSY_WAIT_S;
	if (now >= exec->busy_at_s) {
		fail_busy(waiter);
	} else if (terminal->phase == PHASE_PROMPT) {
		terminal_reclaim_prompt(terminal);
		timer_start(waiter->deadline, RECLAIM_EVERY_S);
	} else {
		timer_start(waiter->deadline, exec->busy_at_s - now);
	}
}

static bool
is_unasked_stranger(const struct job *job, const struct terminal *terminal)
{
	return !caller_id_may_use(job_caller(job), terminal->owner) &&
	    json_object_get(json_object_get(job_message(job), "facts"), FACT_OWNER) == NULL;
}

void
exec_run(struct agent *agent, struct job *job, const json_t *arguments)
{
	static const struct waiter_kind kind = { on_event, keep_waiting };
	struct terminal *terminal = terminals_find_for(agent, job, arguments);

	if (terminal == NULL)
		return;
	/* Merely waiting for another's terminal takes the prompt from whoever types there. */
	if (is_unasked_stranger(job, terminal) && !job_may_act(job))
		return;
	if (terminal->phase == PHASE_EXITED) {
		fail_exited(terminal, job);
		return;
	}
	if (terminal->contained != NULL &&
	    !call_environment_is_ready(agent, job, terminal_cwd(terminal), arguments, exec_run))
		return;
	struct exec *exec = waiter_new(sizeof(*exec), &kind, terminal, job, BUSY_WAIT_S);
	exec->arguments = arguments;
	exec->busy_at_s = clock_steady_s() + BUSY_WAIT_S;
	if (terminal->phase == PHASE_READY)
		submit(exec);
	else
		keep_waiting(exec);
}
