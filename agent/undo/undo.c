/* Errands wait in one line, and the first runs in a task. */
#include "agent/undo/undo.h"

#include <sys/queue.h>
#include <unistd.h>

#include "agent/chat/turn/touched_files.h"
#include "agent/undo/store.h"
#include "agent/undo/worker.h"
#include "lib/os/worker.h"
#include "lib/text.h"
#include "lib/timer.h"

#define ERRAND_TIMEOUT_S 300

struct undo_wait {
	TAILQ_ENTRY(undo_wait) link;
	struct errand errand;
	bool cancelled;
	void (*done)(const struct error *err, void *arg);
	void (*reported)(json_t *report, const struct error *err, void *arg);
	void *arg;
};

struct undo {
	TAILQ_HEAD(, undo_wait) line;
	struct worker *worker;
	struct timer *next;
	json_t *at_work;
};

bool
undo_is_on(const struct agent *agent)
{
	return !text_equal(json_get_text(agent->options->settings, "undo"), "off");
}

static void
wait_free(struct undo_wait *wait)
{
	json_decref(wait->errand.claims);
	free(wait->errand.chat);
	free(wait);
}

static void
on_done(void *arg, json_t *result_take, const struct error *err)
{
	struct undo *undo = arg;
	struct undo_wait *wait = TAILQ_FIRST(&undo->line);
	bool has_begun = wait->errand.kind == ERRAND_BEGIN && err == NULL;

	undo->worker = NULL;
	timer_start(undo->next, 0);
	if (has_begun && wait->cancelled) {
		wait->errand.kind = ERRAND_DISCARD;
		return;
	}
	if (has_begun)
		json_object_set_new(undo->at_work, wait->errand.chat, json_true());
	else
		json_object_del(undo->at_work, wait->errand.chat);
	TAILQ_REMOVE(&undo->line, wait, link);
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
	struct undo_wait *wait = TAILQ_FIRST(&undo->line);
	struct error err;

	if (wait == NULL || undo->worker != NULL)
		return;

	const struct errand *errand = &wait->errand;
	struct worker_options options = { errand_run, errand, ERRAND_TIMEOUT_S, on_done, undo };
	if (wait->cancelled && (errand->kind == ERRAND_BEGIN || errand->kind == ERRAND_TAKE_BACK)) {
		error_set(&err, ERR_FAILED, "it was cancelled");
		on_done(undo, NULL, &err);
	} else if (!undo_is_on(errand->agent) && errand->kind != ERRAND_FORGET) {
		on_done(undo, json_null(), NULL);
	} else if ((undo->worker = worker_start(errand->agent->base, &options, &err)) == NULL) {
		on_done(undo, NULL, &err);
	}
}

static struct undo_wait *
enqueue(struct agent *agent, enum errand_kind kind, const char *chat_id, void *arg)
{
	struct undo_wait *wait = xcalloc(1, sizeof(*wait));

	wait->errand = (struct errand){ kind, agent, xstrdup(chat_id), agent->undo->at_work };
	wait->arg = arg;
	TAILQ_INSERT_TAIL(&agent->undo->line, wait, link);
	timer_start(agent->undo->next, 0);
	return wait;
}

struct undo_wait *
undo_before_changes(struct agent *agent, const char *chat_id,
    void (*done)(const struct error *err, void *arg), void *arg)
{
	struct undo_wait *wait = enqueue(agent, ERRAND_BEGIN, chat_id, arg);

	wait->done = done;
	return wait;
}

struct undo_wait *
undo_after_turn(struct agent *agent, const char *chat_id,
    void (*done)(const struct error *err, void *arg), void *arg)
{
	struct undo_wait *wait = enqueue(agent, ERRAND_END, chat_id, arg);

	wait->errand.claims = claims_gather(agent, chat_id);
	wait->done = done;
	return wait;
}

struct undo_wait *
undo_take_back(struct agent *agent, const char *chat_id, enum undo_reach reach,
    void (*done)(json_t *report, const struct error *err, void *arg), void *arg)
{
	struct undo_wait *wait = enqueue(agent, ERRAND_TAKE_BACK, chat_id, arg);

	wait->errand.reach = reach;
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
	char *path = vault_path(agent->options->state_dir, agent->root);

	if (access(path, F_OK) == 0)
		enqueue(agent, ERRAND_FORGET, chat_id, NULL);
	free(path);
}

static int
start(struct agent *agent, struct error *err UNUSED)
{
	struct undo *undo = agent->undo = xcalloc(1, sizeof(*undo));

	TAILQ_INIT(&undo->line);
	undo->next = timer_new(agent->base, on_next, undo);
	undo->at_work = json_object();
	return 0;
}

static void
stop(struct agent *agent)
{
	struct undo *undo = agent->undo;

	if (undo == NULL)
		return;
	worker_cancel(undo->worker);
	for (struct undo_wait *wait = TAILQ_FIRST(&undo->line), *next; wait != NULL; wait = next) {
		next = TAILQ_NEXT(wait, link);
		wait_free(wait);
	}
	timer_free(undo->next);
	json_decref(undo->at_work);
	free(undo);
}

const struct agent_part undo_part = { .start = start, .stop = stop };
