#include "agent/tools/offload.h"

#include "agent/tools/common.h"
#include "lib/os/worker.h"

#define TIMEOUT_S 5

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
offload(struct agent *agent, struct job *job, json_t *(*work)(const void *input, struct error *err),
    const void *input, const char *if_slow)
{
	struct error err;

	if (!job_take_slot(job))
		return;
	struct offloaded *offloaded = xmalloc(sizeof(*offloaded));
	const struct worker_options options = { .work = work,
		.input = input,
		.timeout_s = TIMEOUT_S,
		.done = on_done,
		.arg = offloaded };
	*offloaded = (struct offloaded){ job, worker_start(agent->base, &options, &err), if_slow };
	if (offloaded->worker != NULL)
		job_on_abandoned(job, offloaded_free, offloaded);
	else
		on_done(offloaded, NULL, &err);
}
