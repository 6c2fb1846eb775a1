/* What direnv's .envrc files set, kept until one changes, or its allowance or what it watches. */
#ifndef AGENT_SPAWN_ENVRC_H
#define AGENT_SPAWN_ENVRC_H

#include "agent/spawn/login_shell.h"

struct envrcs *envrcs_new(struct agent *agent) NEVER_NULL;
void envrcs_free(struct envrcs *envrcs);

/*
 * Whether the .envrc that governs the folder, if any, is known as it is now. If not it is loaded
 * for `call`, the hub's message, and `waiter` is told when to ask again.
 */
bool envrc_is_current(struct envrcs *envrcs, const char *folder, const json_t *call,
    struct environment_waiter *waiter);

/* Makes its changes to an object of variables. */
void envrc_apply(struct envrcs *envrcs, const char *folder, json_t *variables);

/* What went wrong with it, as a new string: the first time, and if a command `failed`. Or NULL. */
char *envrc_note(struct envrcs *envrcs, const char *folder, bool failed);

#endif
