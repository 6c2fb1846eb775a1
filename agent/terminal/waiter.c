#include "agent/terminal/waiter.h"

#include "lib/loop.h"

static void
on_event(void *arg, enum terminal_event event)
{
	struct waiter *waiter = arg;

	if (event != TERMINAL_OUTPUT)
		waiter->kind->notify(waiter, event);
	else if (waiter->kind->output != NULL)
		timer_start(waiter->output_timer, 0);
}

static void
on_abandoned(void *arg)
{
	waiter_free(arg);
}

void *
waiter_new(size_t size, const struct waiter_kind *kind, struct terminal *terminal, struct job *job,
    double timeout_s)
{
	struct waiter *waiter = xcalloc(1, size);

	*waiter = (struct waiter){
		.kind = kind,
		.terminal = terminal,
		.job = job,
		.watcher = { .notify = on_event, .arg = waiter },
		.deadline = timer_new(terminal->agent->base, kind->expired, waiter),
		.output_timer = timer_new(terminal->agent->base, kind->output, waiter),
	};
	terminal_watch(terminal, &waiter->watcher);
	timer_start(waiter->deadline, timeout_s);
	job_on_abandoned(job, on_abandoned, waiter);
	return waiter;
}

struct job *
waiter_free(struct waiter *waiter)
{
	struct job *job = waiter->job;

	if (waiter->kind->clear != NULL)
		waiter->kind->clear(waiter);
	terminal_unwatch(waiter->terminal, &waiter->watcher);
	timer_free(waiter->deadline);
	timer_free(waiter->output_timer);
	free(waiter);
	return job;
}
