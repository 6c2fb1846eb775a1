#include "agent/tools/common.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/path.h"
#include "lib/os/worker.h"
#include "lib/text.h"
#include "protocol/facts.h"

#define OFFLOAD_TIMEOUT_S 5

const char *
tools_text(const json_t *object, const char *key)
{
	const char *text = json_get_text(object, key);

	return text_equal(text, "") ? NULL : text;
}

char *
tools_real_path(
    const struct agent *agent, const struct job *job, const char *path, struct error *err)
{
	const json_t *facts = job != NULL ? json_object_get(job_message(job), "facts") : NULL;
	char *absolute = path_absolute(path, agent->root, agent->home);
	const char *judged = json_get_text(json_object_get(facts, FACT_PATHS), absolute);
	char *real = judged != NULL ? xstrdup(judged) : path_resolve(absolute);

	if (real == NULL)
		error_set(err, ERR_FAILED,
		    "cannot tell where %s leads: its links go round in a circle, or through /proc",
		    path);
	free(absolute);
	return real;
}

/* Under /proc/PID are the environment and memory of this agent and of the hub. */
bool
tools_path_is_closed(const struct agent *agent, const char *real_path)
{
	return sandbox_guards(agent->sandbox, real_path) ||
	    (text_starts_with(real_path, "/proc/") &&
		isdigit((unsigned char)real_path[strlen("/proc/")]));
}

char *
tools_open_path(
    const struct agent *agent, const struct job *job, const char *path, struct error *err)
{
	char *real = tools_real_path(agent, job, path, err);

	if (real == NULL || !tools_path_is_closed(agent, real))
		return real;
	error_set(err, ERR_FORBIDDEN,
	    "%s is closed to tools whatever the policy says, as are all of signalbox's state, policy and configuration, and /proc/PID; ask the user",
	    real);
	free(real);
	return NULL;
}

char *
tools_path_setting(
    const struct agent *agent, const char *key, const char *variable, const char *fallback)
{
	const char *path = tools_text(agent->options->settings, key);
	char *cwd = getcwd(NULL, 0);

	if (path == NULL)
		path = getenv(variable);
	if (path == NULL || *path == '\0')
		path = fallback;
	char *absolute = path_absolute(path, cwd != NULL ? cwd : agent->root, agent->home);
	free(cwd);
	return absolute;
}

void
tools_finish(struct job *job, json_t *result_take, const struct error *err)
{
	if (result_take == NULL) {
		/* To an HTTP caller, "not found" would say that the route is wrong. */
		job_failf(
		    job, err->code == ERR_NOT_FOUND ? ERR_FAILED : err->code, "%s", err->message);
		return;
	}
	json_t *result = json_build("{s:b}", "success", true);
	json_object_update(result, result_take);
	json_decref(result_take);
	job_succeed(job, result);
}

struct offloaded {
	struct job *job;
	struct worker *worker;
	const char *if_slow;
};

static void
offloaded_free(void *arg)
{
	struct offloaded *offloaded = arg;

	worker_cancel(offloaded->worker);
	free(offloaded);
}

static void
on_done(void *arg, json_t *result_take, const struct error *err)
{
	struct offloaded *offloaded = arg, ended = *offloaded;

	offloaded->worker = NULL;
	offloaded_free(offloaded);
	if (result_take == NULL && err->code == ERR_TIMEOUT)
		job_failf(ended.job, ERR_FAILED, "%s", ended.if_slow);
	else
		tools_finish(ended.job, result_take, err);
}

void
tools_offload(struct agent *agent, struct job *job,
    json_t *(*work)(const void *input, struct error *err), const void *input, const char *if_slow)
{
	struct error err;

	if (!job_take_slot(job))
		return;
	struct offloaded *offloaded = xmalloc(sizeof(*offloaded));
	const struct worker_options options = { .work = work,
		.input = input,
		.timeout_s = OFFLOAD_TIMEOUT_S,
		.done = on_done,
		.arg = offloaded };
	*offloaded = (struct offloaded){ job, worker_start(agent->base, &options, &err), if_slow };
	if (offloaded->worker != NULL)
		job_on_abandoned(job, offloaded_free, offloaded);
	else
		on_done(offloaded, NULL, &err);
}
