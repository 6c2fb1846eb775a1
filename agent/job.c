#include "agent/job.h"

#include <math.h>
#include <sys/param.h>

#include "agent/fact_check.h"
#include "agent/root.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/link.h"
#include "protocol/search/searched.h"
#include "protocol/tools/arguments.h"

#define MAX_SLOTS 128
#define RETRY_FOR_S 5
#define RETRY_MIN_S 0.002
#define CATCH_UP_FOR_S 5
#define SLICE_S 0.01   /* enough for some thousand known folders, as a pause costs a clock tick */
#define PAUSE_S 0.0001 /* a timer that is due at once would keep the loop from its sockets */

struct job {
	LIST_ENTRY(job) link;
	struct agent *agent;
	const struct job_callbacks *callbacks;
	void *arg;
	const struct handler *handler;
	json_t *message, *arguments;
	bool changes, has_slot;
	bool is_call, is_acting; /* once a call has been let through, a failure may leave effects */
	void (*abandoned)(void *arg);
	void *abandoned_arg;
	struct timer *retry;
	double retrying_since_s;
	struct timer *wait; /* for the filter, before it begins */
	double waiting_since_s;
	struct searched *searched; /* while, and once, FACT_SEARCHED is looked for */
	struct buf preceding;
	const struct job_holder *holder;
	void *holder_arg;
};

struct job *
job_new(struct agent *agent, json_t *message_take, const struct job_callbacks *callbacks, void *arg)
{
	struct job *job = xmalloc(sizeof(*job));

	*job = (struct job){
		.agent = agent, .callbacks = callbacks, .arg = arg, .message = message_take
	};
	LIST_INSERT_HEAD(&agent->jobs, job, link);
	return job;
}

static void
job_free(struct job *job)
{
	LIST_REMOVE(job, link);
	timer_free(job->retry);
	timer_free(job->wait);
	searched_free(job->searched);
	buf_free(&job->preceding);
	json_decref(job->message);
	json_decref(job->arguments);
	free(job);
}

static bool
is_masked(const struct job *job)
{
	return json_get_bool(job->message, "mask", false);
}

/* Facts go no further than the hub, and previews are for the operator. */
static json_t *
masked(const struct job *job, const json_t *reply)
{
	if (!job->is_call || !is_masked(job) || json_object_get(reply, "facts") != NULL)
		return NULL;
	return job->agent->job_filter->mask(job->agent, reply, job->arguments, &job->preceding);
}

void
job_answer(struct job *job, json_t *answer_take)
{
	const struct job_holder *holder = job->holder;

	if (holder != NULL) {
		/* The job lives on until the holder answers it, and must not run again. */
		timer_free(job->retry);
		job->retry = NULL;
		job->holder = NULL;
		job->abandoned = NULL;
		holder->ended(job->holder_arg, answer_take);
		return;
	}
	json_t *shown = masked(job, answer_take);

	if (shown != NULL)
		json_decref(answer_take);
	job->callbacks->answer(job->arg, shown != NULL ? shown : answer_take);
	job_free(job);
}

void
job_progress(struct job *job, json_t *report)
{
	json_t *shown = report != NULL ? masked(job, report) : json_null();

	job->callbacks->progress(job->arg, shown != NULL ? shown : report);
	json_decref(shown);
}

void
job_set_preceding(struct job *job, const struct buf *text)
{
	size_t length = MIN(text->length, JOB_PRECEDING_MAX_BYTES);

	buf_truncate(&job->preceding, 0);
	buf_append(&job->preceding, buf_text(text) + text->length - length, length);
}

const json_t *
job_message(const struct job *job)
{
	return job->message;
}

const char *
job_caller(const struct job *job)
{
	return json_get_or_empty(job->message, "caller");
}

void
job_succeed(struct job *job, json_t *result_take)
{
	job_answer(job, json_build("{s:o}", "result", result_take));
}

/* In answer to an inspection, this also spares the operator the question. */
static void
fail_unbegun(struct job *job, const struct error *err)
{
	json_t *answer = json_from_error(err);

	json_object_set_new(answer, "ran", json_false());
	job_answer(job, answer);
}

void
job_fail(struct job *job, const struct error *err)
{
	if (job->is_call && !job->is_acting)
		fail_unbegun(job, err);
	else
		job_answer(job, json_from_error(err));
}

void
job_refuse(struct job *job, const struct error *err)
{
	job->is_acting = false;
	job_fail(job, err);
}

void
job_failf(struct job *job, enum error_code code, const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	error_vset(&err, code, format, args);
	va_end(args);
	job_fail(job, &err);
}

bool
job_is_in_time(struct job *job)
{
	double hub_now_ms = (double)(clock_wall_ms() + job->agent->hub_clock_ahead_ms);

	if (hub_now_ms <= json_get_number(job->message, "deadline", INFINITY))
		return true;
	job_failf(job, ERR_TIMEOUT,
	    "the call's time was up before the workspace's agent could begin it, so it did not run; send it again if it is still wanted");
	return false;
}

static bool
wants_secret_file(const struct job *job)
{
	return json_object_get(json_object_get(job->message, "facts"), FACT_SECRET_FILE) != NULL;
}

/* If not, the job has been answered with the real facts, or with `locate`'s error. */
static bool
facts_hold(struct job *job)
{
	struct fact_check check;
	struct error err;

	fact_check_begin(&check, job->agent, job->message);
	if (job->handler != NULL && job->handler->locate != NULL &&
	    job->handler->locate(job->agent, job->arguments, &check.tool, &err) == -1) {
		tool_facts_clear(&check.tool);
		job_fail(job, &err);
		return false;
	}
	if (wants_secret_file(job))
		check.tool.secret_file = job->agent->job_filter->secret_file(job->agent);
	if (job->searched != NULL)
		check.tool.searched = searched_continue(job->searched, 0);
	json_t *correction = fact_check_finish(&check);

	if (correction != NULL)
		job_answer(job, correction);
	return correction == NULL;
}

/* If not, the job has been failed. Stopping a program always works. */
static bool
folder_is_there(struct job *job)
{
	struct error err;

	if (job->handler == NULL || job->handler->needs_no_folder ||
	    (text_equal(job->handler->name, "terminal_input") &&
		text_equal(json_get_text(job->arguments, "key"), "ctrl-c")) ||
	    root_check(job->agent, &err) == 0)
		return true;
	fail_unbegun(job, &err);
	return false;
}

/* The deadline comes last, as looking at the facts can take long. */
bool
job_may_act(struct job *job)
{
	job->is_acting = false;
	if (!folder_is_there(job) || !facts_hold(job) || !job_is_in_time(job))
		return false;
	job->is_acting = true;
	return true;
}

static void
run_handler(void *arg)
{
	struct job *job = arg;

	if (job->holder != NULL && !job->holder->may_run(job->holder_arg))
		return;
	if (job->handler->checks_late || job_may_act(job))
		job->handler->run(job->agent, job, job->arguments);
}

void
job_retry(struct job *job, const struct error *err)
{
	if (job->retry == NULL) {
		job->retry = timer_new(job->agent->base, run_handler, job);
		job->retrying_since_s = clock_steady_s();
	}
	double waited_s = clock_steady_s() - job->retrying_since_s;
	if (waited_s < RETRY_FOR_S)
		timer_start(job->retry, RETRY_MIN_S + waited_s / 20);
	else
		job_refuse(job, err);
}

bool
job_take_slot(struct job *job)
{
	const struct job *other;
	int taken = 0;

	LIST_FOREACH(other, &job->agent->jobs, link)
		taken += other->has_slot;
	if (taken >= MAX_SLOTS) {
		job->is_acting = false;
		job_failf(job, ERR_BUSY,
		    "%d commands, skills and searches are already running in this workspace; try again when one has ended",
		    MAX_SLOTS);
		return false;
	}
	job->has_slot = true;
	return true;
}

void
job_on_abandoned(struct job *job, void (*abandoned)(void *arg), void *arg)
{
	job->abandoned = abandoned;
	job->abandoned_arg = arg;
}

static void
stop_handler(struct job *job)
{
	if (job->abandoned != NULL)
		job->abandoned(job->abandoned_arg);
}

void
job_abandon(struct job *job)
{
	stop_handler(job);
	if (job->holder != NULL)
		job->holder->ended(job->holder_arg, NULL);
	job_free(job);
}

bool
jobs_cancel(struct agent *agent, const char *id, const struct job *asker)
{
	struct job *job;

	LIST_FOREACH(job, &agent->jobs, link) {
		if (job == asker || !text_equal(json_get_text(job->message, "id"), id))
			continue;
		stop_handler(job);
		job_failf(job, ERR_FAILED, "the hub cancelled this call");
		return true;
	}
	return false;
}

/* Ends the job if it names no tool of ours, or its arguments are wrong. */
static bool
bind_tool(struct job *job, const struct handler *handler)
{
	const char *name = json_get_text(job->message, "tool");
	const struct tool *tool = catalog_find(name);
	struct error err;

	job->handler = handler;
	if (tool == NULL || job->handler == NULL) {
		job_failf(job, ERR_UNKNOWN_TOOL, "this workspace's agent has no tool \"%.100s\"",
		    name != NULL ? name : "");
		return false;
	}
	job->arguments = arguments_check(tool, json_object_get(job->message, "arguments"), &err);
	if (job->arguments == NULL ||
	    job->agent->job_filter->check(tool, job->arguments, &err) == -1) {
		fail_unbegun(job, &err);
		return false;
	}
	return true;
}

static void
prepare_wait(struct job *job, void (*begin)(void *job))
{
	if (job->wait != NULL)
		return;
	job->wait = timer_new(job->agent->base, begin, job);
	job->waiting_since_s = clock_steady_s();
}

/* Whether it can begin now. If not, `begin` is called again in a moment. */
static bool
secrets_are_known(struct job *job, void (*begin)(void *job))
{
	if ((!is_masked(job) && !wants_secret_file(job)) ||
	    job->agent->job_filter->catch_up(job->agent))
		return true;
	prepare_wait(job, begin);
	if (clock_steady_s() - job->waiting_since_s > CATCH_UP_FOR_S)
		return true;
	timer_start(job->wait, 5 * RETRY_MIN_S);
	return false;
}

static void
begin_call(void *arg)
{
	struct job *job = arg;

	if (!secrets_are_known(job, begin_call))
		return;
	job->changes = (catalog_find(job->handler->name)->traits & TOOL_CHANGES) != 0;
	if (job->agent->holds_job == NULL ||
	    !job->agent->holds_job(job->agent, job, job->arguments))
		run_handler(job);
}

void
job_execute(struct job *job, const struct handler *handler)
{
	job->is_call = true;
	if (bind_tool(job, handler))
		begin_call(job);
}

void
job_resume(struct job *job, const struct job_holder *holder, void *arg)
{
	job->abandoned = NULL;
	job->holder = holder;
	job->holder_arg = arg;
	run_handler(job);
}

/* As secrets_are_known(), for the files that a client's search would read. */
static bool
searches_are_known(struct job *job, void (*begin)(void *job))
{
	const json_t *assumed =
	    json_object_get(json_object_get(job->message, "facts"), FACT_SEARCHED);

	if (assumed == NULL)
		return true;
	if (job->searched == NULL)
		job->searched = searched_new(job->agent->root, assumed);
	if (searched_continue(job->searched, SLICE_S) != NULL)
		return true;
	prepare_wait(job, begin);
	timer_start(job->wait, PAUSE_S);
	return false;
}

static bool
is_by_client(const struct job *job)
{
	return json_get_bool(job->message, "by_client", false);
}

/* If not, the job has been failed. */
static bool
client_may_run(struct job *job)
{
	struct error err;

	if (!is_by_client(job) || job->handler == NULL || job->handler->check_for_client == NULL ||
	    job->handler->check_for_client(job->agent, job, job->arguments, &err) == 0)
		return true;
	fail_unbegun(job, &err);
	return false;
}

/* The version comes first: if the file changes in between, the operator is asked again. */
static json_t *
preview_of(const struct job *job)
{
	const struct handler *handler = job->handler;
	char *version =
	    handler->version != NULL ? handler->version(job->agent, job->arguments) : NULL;
	struct error err;
	char *preview = handler->preview(job->agent, job->arguments, &err);
	/* A client's tool may do what ours cannot, such as an edit that it matches more loosely. */
	json_t *answer = preview != NULL || is_by_client(job)
	    ? json_build("{s:o}", "preview", json_text(preview))
	    : json_from_error(&err);

	if (version != NULL)
		json_object_set_new(answer, "version", json_string(version));
	free(version);
	free(preview);
	return answer;
}

static void
begin_inspection(void *arg)
{
	struct job *job = arg;

	if (!secrets_are_known(job, begin_inspection) ||
	    !searches_are_known(job, begin_inspection) || !job_may_act(job) || !client_may_run(job))
		return;
	if (job->handler != NULL && job->handler->preview != NULL &&
	    json_get_bool(job->message, "preview", false))
		job_answer(job, preview_of(job));
	else
		job_answer(job, json_build("{s:n}", "preview"));
}

void
job_inspect(struct job *job, const struct handler *handler)
{
	if (json_object_get(job->message, "tool") == NULL || bind_tool(job, handler))
		begin_inspection(job);
}

void
job_act_for_operator(struct job *job, const struct handler *handler)
{
	job->handler = handler;
	job->arguments = json_incref(json_object_get(job->message, "arguments"));
	if (job->handler == NULL)
		job_failf(job, ERR_UNKNOWN_TOOL, "this workspace's agent has no such action");
	else
		job->handler->run(job->agent, job, job->arguments);
}

bool
jobs_are_changing(const struct agent *agent)
{
	const struct job *job;

	LIST_FOREACH(job, &agent->jobs, link)
		if (job->changes)
			return true;
	return false;
}
