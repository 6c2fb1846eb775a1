/* Hides secrets in what calls print. */
#ifndef AGENT_MASK_MASKS_H
#define AGENT_MASK_MASKS_H

#include "agent/part.h"

extern const struct agent_part masks_part;

#endif
