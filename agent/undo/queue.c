#include "agent/undo/queue.h"

#include "lib/loop.h"
#include "lib/os/worker.h"

#define REQUEST_TIMEOUT_S 300

struct undo_wait {
	TAILQ_ENTRY(undo_wait) link;
	struct undo_request request;
	undo_done *done;
	void *arg;
};

static void
wait_free(struct undo_wait *wait)
{
	free((char *)wait->request.owner);
	free((char *)wait->request.path);
	free((char *)wait->request.stamp);
	free((char *)wait->request.failure);
	free(wait);
}

static json_t *
run_first(const void *input, struct error *err)
{
	const struct agent *agent = input;
	const struct undo_request *request = &TAILQ_FIRST(&agent->undo->queue)->request;
	struct work work = { .request = request, .open = agent->undo->open };
	json_t *result = NULL;

	work.store = undo_store_open(agent->options->state_dir, agent->root);
	if ((tree_open(&work.tree, agent, err) == 0 || request->needs_no_folder) &&
	    !undo_store_has_failed(work.store))
		result = request->run(&work, err);
	tree_close(&work.tree);
	if (undo_store_close(work.store, err) == 0 || work.has_acted)
		return result;
	json_decref(result);
	return NULL;
}

static void
on_done(void *arg, json_t *result_take, const struct error *err)
{
	struct undo *undo = ((struct agent *)arg)->undo;
	struct undo_wait *wait = TAILQ_FIRST(&undo->queue);

	undo->worker = NULL;
	timer_start(undo->next, 0);
	TAILQ_REMOVE(&undo->queue, wait, link);
	if (wait->done != NULL)
		wait->done(result_take, err, wait->arg);
	json_decref(result_take);
	wait_free(wait);
}

static void
on_next(void *arg)
{
	struct agent *agent = arg;
	const struct worker_options options = { run_first, agent, REQUEST_TIMEOUT_S, on_done,
		agent };
	struct undo *undo = agent->undo;
	struct error err;

	if (!TAILQ_EMPTY(&undo->queue) && undo->worker == NULL &&
	    (undo->worker = worker_start(agent->base, &options, &err)) == NULL)
		on_done(agent, NULL, &err);
}

struct undo_wait *
undo_enqueue(struct agent *agent, const struct undo_request *request, undo_done *done, void *arg)
{
	struct undo_wait *wait = xmalloc(sizeof(*wait));

	*wait = (struct undo_wait){ .request = *request, .done = done, .arg = arg };
	wait->request.owner = xstrdup_or_null(request->owner);
	wait->request.path = xstrdup_or_null(request->path);
	wait->request.stamp = xstrdup_or_null(request->stamp);
	wait->request.failure = xstrdup_or_null(request->failure);
	TAILQ_INSERT_TAIL(&agent->undo->queue, wait, link);
	timer_start(agent->undo->next, 0);
	return wait;
}

void
undo_cancel(struct undo_wait *wait)
{
	if (wait != NULL)
		wait->done = NULL;
}

void
undo_queue_start(struct agent *agent)
{
	struct undo *undo = agent->undo = xcalloc(1, sizeof(*undo));

	TAILQ_INIT(&undo->queue);
	undo->next = timer_new(agent->base, on_next, agent);
	undo->open = json_object();
	undo->terminals = json_object();
}

void
undo_queue_stop(struct agent *agent)
{
	struct undo *undo = agent->undo;

	worker_cancel(undo->worker);
	for (struct undo_wait *wait = TAILQ_FIRST(&undo->queue), *next; wait != NULL; wait = next) {
		next = TAILQ_NEXT(wait, link);
		wait_free(wait);
	}
	timer_free(undo->next);
	json_decref(undo->open);
	json_decref(undo->terminals);
	free(undo);
}
