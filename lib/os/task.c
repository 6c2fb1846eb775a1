#include "lib/os/task.h"

#include <sys/queue.h>

#include "lib/loop.h"
#include "lib/os/thread.h"

struct task {
	STAILQ_ENTRY(task) link;
	void (*work)(void *arg);
	void (*done)(void *arg);
	void *arg;
};

struct task_queue {
	struct event_base *base;
	STAILQ_HEAD(, task) waiting;
	struct task *running;
	struct thread *thread;
	struct timer *timer; /* ends a task that had no thread */
};

static void on_ended(void *arg);

static void
run_task(void *arg)
{
	const struct task *task = ((struct task_queue *)arg)->running;

	task->work(task->arg);
}

/* If no thread is to be had, the loop waits, which is better than work left undone. */
static void
start_next(struct task_queue *queue)
{
	struct error ignored;

	if (queue->running != NULL || STAILQ_EMPTY(&queue->waiting))
		return;
	queue->running = STAILQ_FIRST(&queue->waiting);
	STAILQ_REMOVE_HEAD(&queue->waiting, link);
	queue->thread = thread_start(queue->base, run_task, on_ended, queue, &ignored);
	if (queue->thread != NULL)
		return;
	run_task(queue);
	timer_start(queue->timer, 0);
}

static void
on_ended(void *arg)
{
	struct task_queue *queue = arg;

	queue->running->done(queue->running->arg);
	free(queue->running);
	queue->running = NULL;
	start_next(queue);
}

struct task_queue *
task_queue_new(struct event_base *base)
{
	struct task_queue *queue = xcalloc(1, sizeof(*queue));

	queue->base = base;
	queue->timer = timer_new(base, on_ended, queue);
	STAILQ_INIT(&queue->waiting);
	return queue;
}

void
task_queue_free(struct task_queue *queue)
{
	if (queue == NULL)
		return;
	while (queue->running != NULL)
		if (queue->thread != NULL)
			thread_finish(queue->thread);
		else
			on_ended(queue);
	timer_free(queue->timer);
	free(queue);
}

void
task_add(struct task_queue *queue, void (*work)(void *arg), void (*done)(void *arg), void *arg)
{
	struct task *task = xmalloc(sizeof(*task));

	*task = (struct task){ .work = work, .done = done, .arg = arg };
	STAILQ_INSERT_TAIL(&queue->waiting, task, link);
	start_next(queue);
}
