/*
 * Requests wait in one queue, and the first runs in a worker process, in one transaction.
 *
 * `done` never runs inside undo_enqueue() or after undo_cancel(), and the wait dies when it is
 * entered. It gets a borrowed result, or `err`.
 */
#ifndef AGENT_UNDO_QUEUE_H
#define AGENT_UNDO_QUEUE_H

#include "agent/undo/request.h"

struct undo_wait;

struct undo {
	TAILQ_HEAD(, undo_wait) queue;
	struct worker *worker;
	struct timer *next;
	/*
	 * By owner, the records under way: {number}, and as they come about `is_prepared`,
	 * `skips_commands`, `has_steps` and `failure`.
	 */
	json_t *open;
	LIST_HEAD(, tracked_job) jobs;
	json_t *terminals; /* by id, {owner, command} of the last command there that can write */
};

typedef void undo_done(json_t *result, const struct error *err, void *arg);

/* Make and free agent->undo. */
void undo_queue_start(struct agent *agent);
void undo_queue_stop(struct agent *agent);

/* It copies the request's strings. `done` may be NULL. */
struct undo_wait *undo_enqueue(
    struct agent *agent, const struct undo_request *request, undo_done *done, void *arg);

/* The work is still done: half an undo is worse than a whole one. Harmless on NULL. */
void undo_cancel(struct undo_wait *wait);

#endif
