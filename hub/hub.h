/* The hub decides and records, and runs nothing. This file starts its parts, and stops them. */
#ifndef HUB_HUB_H
#define HUB_HUB_H

#include "hub/core/context.h"

/* Serves until SIGTERM, SIGINT or SIGHUP, and then finishes the calls under way. */
int hub_run(const struct hub_options *options, struct error *err);

#endif
