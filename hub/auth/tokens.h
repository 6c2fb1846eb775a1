/* The operator's token, and callers' tokens, of which only a hash is stored. */
#ifndef HUB_AUTH_TOKENS_H
#define HUB_AUTH_TOKENS_H

#include "hub/auth/caller.h"

#define TOKEN_REVOKED "the caller's token was revoked"

/* Reads operator.token, or creates it. */
char *tokens_operator(const char *state_dir, struct error *err);

int tokens_identify(struct hub *hub, const char *token, struct caller *who, struct error *err);

/* Who a caller of that name would be: with its token's limits, if there is such a token. */
int tokens_caller_named(struct hub *hub, const char *name, struct caller *who, struct error *err);

/* Fails if the caller came with a token that has since been revoked. */
int tokens_check_standing(struct hub *hub, const struct caller *who, struct error *err);

/* Whether a hub started on that state folder would not know it. False if one runs, or for NULL. */
bool tokens_is_foreign(const char *state_dir, const char *token);

/* Makes a token from {name, workspace?, backend?, agent?}. The caller frees it. */
char *tokens_add(struct hub *hub, json_t *wanted, struct error *err);

json_t *tokens_list(struct hub *hub, struct error *err);

/* All that the token had goes with it, so that a later token of that name starts with nothing. */
int tokens_revoke(struct hub *hub, const char *name, struct error *err);

#endif
