/* One piece of work on a workspace's snapshots, as its worker process sees it. */
#ifndef AGENT_UNDO_REQUEST_H
#define AGENT_UNDO_REQUEST_H

#include "agent/undo/store.h"
#include "agent/undo/tree.h"

/* What to do when some of a record's changes cannot safely be taken back. */
enum undo_mode {
	UNDO_WHOLE, /* refuse, and change nothing */
	UNDO_REST,  /* leave those */
	UNDO_ALL,   /* leave only the files that were edited afterwards */
};

struct work;

struct undo_request {
	/* It blocks. NULL with `err` is a refusal, after which what it has stored still counts. */
	json_t *(*run)(struct work *work, struct error *err);
	bool needs_no_folder;
	const char *owner;
	int64_t number; /* of the owner's record */
	int64_t step;
	const char *path;    /* that a file tool writes, relative; NULL for a command */
	const char *stamp;   /* of that file as the tool left it; NULL if that is not known */
	const char *failure; /* why the record lacks changes, or NULL; "" if the owner knows */
	enum undo_mode mode;
};

struct work {
	const struct undo_request *request;
	const json_t *open; /* by owner, {number} of each record that is under way */
	struct tree tree;
	struct undo_store *store;
	bool has_acted; /* on the workspace, so the result stands even if the store fails */
};

#endif
