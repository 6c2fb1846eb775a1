/*
 * Which token opened a session with a backend, which cannot tell our callers apart. So a later
 * token of the same name does not take it up. The last 10,000 are remembered.
 */
#ifndef HUB_PROXY_SESSION_OWNER_H
#define HUB_PROXY_SESSION_OWNER_H

#include "hub/auth/caller.h"

void session_owner_note(struct hub *hub, const struct caller *who, const char *session);

/* Fails with ERR_NOT_FOUND, at which a client opens a new session. `session` may be NULL. */
int session_owner_check(
    struct hub *hub, const struct caller *who, const char *session, struct error *err);

#endif
