/*
 * GET /metrics, in Prometheus's text format. Every label's values come from a fixed set, so no
 * caller can grow the output, and it names no workspace, caller or command.
 */
#ifndef HUB_METRICS_H
#define HUB_METRICS_H

#include "hub/api/router.h"

/* Counts a call that has ended, by the tool, verdict and outcome of its audit entry. */
void metrics_count_call(const json_t *entry, double seconds);

extern const struct route metrics_routes[];

#endif
