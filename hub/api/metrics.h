/*
 * GET /metrics, in Prometheus's text format. Every label's values come from a fixed set, so no
 * caller can grow the output, and it names no workspace, caller or command.
 */
#ifndef HUB_API_METRICS_H
#define HUB_API_METRICS_H

#include "hub/core/context.h"

/* Counts the calls that end from now on. */
void metrics_start(struct hub *hub);

#endif
