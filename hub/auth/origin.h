/*
 * Where a contained command came from. The hub sends this with the call, sealed, and gets it back
 * with each of the command's connections. So it keeps nothing for a command that outlives its call
 * or the hub, and an agent can name no caller but one who started a command in its workspace.
 */
#ifndef HUB_AUTH_ORIGIN_H
#define HUB_AUTH_ORIGIN_H

#include "hub/auth/caller.h"

struct origin {
	struct caller who;
	long long call;                           /* the id of its audit entry */
	char terminal[CALLER_NAME_MAX_BYTES + 1]; /* or empty */
};

/* `holder` is the secret of the agent that gets it. */
json_t *origin_seal(const struct hub *hub, const struct origin *origin, const char *holder);

/* Fails unless it was sealed for that agent, and its caller's token still stands. */
int origin_open(struct hub *hub, const json_t *sealed, const char *holder, struct origin *origin,
    struct error *err);

#endif
