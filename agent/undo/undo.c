/* Requests wait in one queue, and the first runs in a worker process. */
#include "agent/undo/undo.h"

#include <sys/queue.h>
#include <unistd.h>

#include "agent/undo/store.h"
#include "agent/undo/worker.h"
#include "lib/loop.h"
#include "lib/os/worker.h"
#include "lib/text.h"

#define REQUEST_TIMEOUT_S 300

struct undo_wait {
	TAILQ_ENTRY(undo_wait) link;
	struct undo_request request;
	bool cancelled;
	void (*done)(const struct error *err, void *arg);
	void (*reported)(json_t *report, const struct error *err, void *arg);
	void *arg;
};

struct undo {
	TAILQ_HEAD(, undo_wait) queue;
	struct worker *worker;
	struct timer *next;
	json_t *running;
};

bool
undo_is_on(const struct agent *agent)
{
	return !text_equal(json_get_text(agent->options->settings, "undo"), "off");
}

static void
wait_free(struct undo_wait *wait)
{
	json_decref(wait->request.touched);
	free(wait->request.chat);
	free(wait);
}

static void
on_done(void *arg, json_t *result_take, const struct error *err)
{
	struct undo *undo = arg;
	struct undo_wait *wait = TAILQ_FIRST(&undo->queue);
	bool has_begun = wait->request.kind == UNDO_BEGIN && err == NULL;

	undo->worker = NULL;
	timer_start(undo->next, 0);
	if (has_begun && wait->cancelled) {
		wait->request.kind = UNDO_DISCARD;
		return;
	}
	if (has_begun)
		json_object_set_new(undo->running, wait->request.chat, json_true());
	else
		json_object_del(undo->running, wait->request.chat);
	TAILQ_REMOVE(&undo->queue, wait, link);
	if (!wait->cancelled && wait->reported != NULL)
		wait->reported(result_take, err, wait->arg);
	else if (!wait->cancelled && wait->done != NULL)
		wait->done(err, wait->arg);
	json_decref(result_take);
	wait_free(wait);
}

static void
on_next(void *arg)
{
	struct undo *undo = arg;
	struct undo_wait *wait = TAILQ_FIRST(&undo->queue);
	struct error err;

	if (wait == NULL || undo->worker != NULL)
		return;

	const struct undo_request *request = &wait->request;
	struct worker_options options = { undo_worker_run, request, REQUEST_TIMEOUT_S, on_done,
		undo };
	if (wait->cancelled && (request->kind == UNDO_BEGIN || request->kind == UNDO_REVERT)) {
		error_set(&err, ERR_FAILED, "it was cancelled");
		on_done(undo, NULL, &err);
	} else if (!undo_is_on(request->agent) && request->kind != UNDO_FORGET) {
		on_done(undo, json_null(), NULL);
	} else if ((undo->worker = worker_start(request->agent->base, &options, &err)) == NULL) {
		on_done(undo, NULL, &err);
	}
}

static struct undo_wait *
enqueue(struct agent *agent, enum undo_request_kind kind, const char *chat_id, void *arg)
{
	struct undo_wait *wait = xcalloc(1, sizeof(*wait));

	wait->request =
	    (struct undo_request){ kind, agent, xstrdup(chat_id), agent->undo->running };
	wait->arg = arg;
	TAILQ_INSERT_TAIL(&agent->undo->queue, wait, link);
	timer_start(agent->undo->next, 0);
	return wait;
}

struct undo_wait *
undo_before_changes(struct agent *agent, const char *chat_id,
    void (*done)(const struct error *err, void *arg), void *arg)
{
	struct undo_wait *wait = enqueue(agent, UNDO_BEGIN, chat_id, arg);

	wait->done = done;
	return wait;
}

struct undo_wait *
undo_after_turn(struct agent *agent, const char *chat_id, json_t *touched_take,
    void (*done)(const struct error *err, void *arg), void *arg)
{
	struct undo_wait *wait = enqueue(agent, UNDO_END, chat_id, arg);

	wait->request.touched = touched_take;
	wait->done = done;
	return wait;
}

struct undo_wait *
undo_revert(struct agent *agent, const char *chat_id, enum undo_mode mode,
    void (*done)(json_t *report, const struct error *err, void *arg), void *arg)
{
	struct undo_wait *wait = enqueue(agent, UNDO_REVERT, chat_id, arg);

	wait->request.mode = mode;
	wait->reported = done;
	return wait;
}

/* What is running is left to finish: a first snapshot is worth keeping, and half an undo is not. */
void
undo_cancel(struct undo_wait *wait)
{
	if (wait != NULL)
		wait->cancelled = true;
}

void
undo_forget(struct agent *agent, const char *chat_id)
{
	char *path = undo_store_path(agent->options->state_dir, agent->root);

	if (access(path, F_OK) == 0)
		enqueue(agent, UNDO_FORGET, chat_id, NULL);
	free(path);
}

static int
start(struct agent *agent, struct error *err UNUSED)
{
	struct undo *undo = agent->undo = xcalloc(1, sizeof(*undo));

	TAILQ_INIT(&undo->queue);
	undo->next = timer_new(agent->base, on_next, undo);
	undo->running = json_object();
	return 0;
}

static void
stop(struct agent *agent)
{
	struct undo *undo = agent->undo;

	if (undo == NULL)
		return;
	worker_cancel(undo->worker);
	for (struct undo_wait *wait = TAILQ_FIRST(&undo->queue), *next; wait != NULL; wait = next) {
		next = TAILQ_NEXT(wait, link);
		wait_free(wait);
	}
	timer_free(undo->next);
	json_decref(undo->running);
	free(undo);
}

const struct agent_part undo_part = { .start = start, .stop = stop };
