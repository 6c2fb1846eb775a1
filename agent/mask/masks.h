/* Hides secrets in what calls print. */
#ifndef AGENT_MASK_MASKS_H
#define AGENT_MASK_MASKS_H

#include "agent/part.h"

extern const struct agent_part masks_part;

/*
 * Masks from now on the secrets among an object of variables, which may hold any others too. Call
 * it on the loop, at any time before the part stops.
 */
void masks_add_environment(struct agent *agent, const json_t *variables);

#endif
