/* The chat behind OpenAI's API: each workspace is a model. */
#ifndef HUB_API_OPENAI_H
#define HUB_API_OPENAI_H

#include "hub/api/router.h"

extern const struct route openai_routes[];

#endif
