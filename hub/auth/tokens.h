/* The operator's token, and callers' tokens, of which only a hash is stored. */
#ifndef HUB_AUTH_TOKENS_H
#define HUB_AUTH_TOKENS_H

#include "hub/api/router.h"

/* Reads operator.token, or creates it. */
char *tokens_operator(const char *state_dir, struct error *err);

int tokens_identify(struct hub *hub, const char *token, struct identity *who, struct error *err);

/* Whether a hub started on that state folder would not know it. False if one runs, or for NULL. */
bool tokens_is_foreign(const char *state_dir, const char *token);

extern const struct route token_routes[];

#endif
