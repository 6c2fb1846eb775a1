/*
 * Signing in to the console.
 *
 * The operator asks for a code, which a page exchanges, once and soon, for a session's token. That
 * token acts as the operator on the main listener. It outlives a restart of the hub, but not a
 * change of the operator's token. A page keeps it in memory, and trades it for a new code to get
 * across a reload.
 */
#ifndef HUB_AUTH_SESSIONS_H
#define HUB_AUTH_SESSIONS_H

#include "hub/core/context.h"
#include "lib/secret.h"

#define SESSION_LINK_LIFETIME_S 120

/* A new code, and the token for a code (which may be NULL). The caller frees both. */
char *sessions_new_code(struct hub *hub, struct error *err);
char *sessions_sign_in(struct hub *hub, const char *code, struct error *err);

bool sessions_know(struct hub *hub, const char *token);
int sessions_sign_out(struct hub *hub, const char *token, struct error *err);

/* Ends a session for a code, which the page chooses: it is unloading, and cannot wait for one. */
int sessions_hand_over(struct hub *hub, const char *token, const char *code, struct error *err);

/*
 * While the hub is away any program can take its port, so a page asks for proof before it
 * reconnects. The key is known to the hub and its signed-in pages, and opens nothing.
 */
struct digest sessions_proof_key(const struct hub *hub);
struct digest sessions_prove(const struct hub *hub, const char *nonce);

#endif
