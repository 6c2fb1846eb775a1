/* Environments as objects from names to values. What is not UTF-8 is left out, but for PATH. */
#ifndef AGENT_SPAWN_VARIABLES_H
#define AGENT_SPAWN_VARIABLES_H

#include "lib/format/json.h"

#define VARIABLES_MAX_BYTES MIB(4) /* of what `env -0` prints */
#define VARIABLES_MAX 4096         /* any further ones are left out */

/* Sets one from NAME=VALUE. */
void variables_add(json_t *variables, const char *entry);

/* The agent's own. */
json_t *variables_own(void) NEVER_NULL;

/* The last whole one among any number printed by `env -0 __sb_end=`, or NULL if there is none. */
json_t *variables_parse(const char *bytes, size_t length);

/* Those that a contained command gets: no secret, and nothing that only leads to what is closed. */
json_t *variables_harmless(const json_t *variables) NEVER_NULL;

/* What turns `before` into `after`, with null for a removal, apart from what any shell sets. */
json_t *variables_changes(const json_t *before, const json_t *after) NEVER_NULL;
void variables_apply(json_t *variables, const json_t *changes);

#endif
