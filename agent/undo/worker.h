/* The work on a workspace's vault. It blocks, so it is done in a task (lib/os/worker.h). */
#ifndef AGENT_UNDO_WORKER_H
#define AGENT_UNDO_WORKER_H

#include "agent/undo/undo.h"

enum errand_kind {
	ERRAND_BEGIN,
	ERRAND_DISCARD, /* a turn that began and was stopped before it could change anything */
	ERRAND_END,
	ERRAND_TAKE_BACK,
	ERRAND_FORGET,
};

struct errand {
	enum errand_kind kind;
	const struct agent *agent;
	char *chat;
	const json_t *at_work; /* has the id of each chat with a turn between its two snapshots */
	json_t *claims;        /* of ERRAND_END; see changes.h */
	enum undo_reach reach; /* of ERRAND_TAKE_BACK */
};

/* `errand` is a struct errand. Taking back gives the report of undo.h, and the others true. */
json_t *errand_run(const void *errand, struct error *err);

#endif
