/*
 * Taking rights away, which must work even while the database cannot be written. The revocation
 * then waits as an empty file in the state folder, which needs no room on the disk, and is stored
 * as soon as that is possible. Whoever reads a right from the database asks whether one is waiting.
 */
#ifndef HUB_CORE_REVOCATIONS_H
#define HUB_CORE_REVOCATIONS_H

#include "hub/core/context.h"

enum revocable {
	REVOCABLE_TOKEN,   /* by its name; with its workspaces, their names and its grants */
	REVOCABLE_GRANT,   /* by its id */
	REVOCABLE_SESSION, /* the console's, by its digest */
};

/* Sets the hub's `revocations`, and stores those that an earlier hub left waiting. */
int revocations_start(struct hub *hub, struct error *err);
void revocations_free(struct revocations *revocations);

/* `key` must be one from the database. After -1 it holds too, but a restart may undo it. */
int revocation_make(struct hub *hub, enum revocable kind, const char *key, struct error *err);

bool revocation_is_waiting(const struct hub *hub, enum revocable kind, const char *key);

/* Stores those that wait. Fails while any is left, and costs nothing if there are none. */
int revocations_store(struct hub *hub, struct error *err);

#endif
