#ifndef HUB_API_MODELS_H
#define HUB_API_MODELS_H

#include "hub/api/router.h"

/* A workspace's models and model servers. Its agent does the work; the hub keeps no key. */
extern const struct route model_routes[];

#endif
