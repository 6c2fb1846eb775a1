/* The chat behind OpenAI's API: each workspace is a model. */
#ifndef HUB_OPENAI_H
#define HUB_OPENAI_H

#include "hub/router.h"

extern const struct route openai_routes[];

#endif
