/* The work on a workspace's snapshots. It blocks, so it runs in a process (lib/os/worker.h). */
#ifndef AGENT_UNDO_WORKER_H
#define AGENT_UNDO_WORKER_H

#include "agent/agent.h"

/* What to do when some of a turn's changes cannot safely be taken back. */
enum undo_mode {
	UNDO_WHOLE, /* refuse, and change nothing */
	UNDO_REST,  /* leave those */
	UNDO_ALL,   /* leave only the files that were edited afterwards */
};

enum undo_request_kind {
	UNDO_BEGIN,
	UNDO_DISCARD, /* a turn that began and was stopped before it could change anything */
	UNDO_END,
	UNDO_REVERT,
	UNDO_FORGET,
};

struct undo_request {
	enum undo_request_kind kind;
	const struct agent *agent;
	char *chat;
	const json_t *running; /* has the id of each chat with a turn between its two snapshots */
	json_t *touched;       /* of UNDO_END; see changes.h */
	enum undo_mode mode;   /* of UNDO_REVERT */
};

/* `request` is a struct undo_request. Reverting gives the report of undo.h, and the others true. */
json_t *undo_worker_run(const void *request, struct error *err);

#endif
