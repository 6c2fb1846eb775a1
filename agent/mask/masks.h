/* Hides secrets in what calls print, and keeps the masks out of files. It is every job's filter. */
#ifndef AGENT_MASK_MASKS_H
#define AGENT_MASK_MASKS_H

#include "agent/part.h"

extern const struct agent_part masks_part;

/*
 * Masks from now on the secrets among an object of variables, which may hold any others too. Call
 * it on the loop, at any time before the part stops.
 */
void masks_add_environment(struct agent *agent, const json_t *variables);

/* For output that is no job's answer. It knows the secret files as they are now. */
struct masker *masks_current(struct agent *agent);

/* Whether a string, or any inside an array or an object, holds a mask. */
bool masks_are_in(const json_t *value);

/* As masker_restore(), for a string that is to go into the file whose text is `file`. */
int masks_restore(const struct agent *agent, const struct buf *file, const json_t *string,
    struct buf *out, struct error *err);

#endif
