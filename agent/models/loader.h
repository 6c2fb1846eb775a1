/*
 * Ejecting a model's instances and then loading it anew, through LM Studio's API or its `lms`.
 *
 * `done` never runs inside loader_start() or after loader_cancel(); the loader is freed as it is
 * entered.
 */
#ifndef AGENT_MODELS_LOADER_H
#define AGENT_MODELS_LOADER_H

#include "agent/models/model_probe.h"

#define LOADER_TIMEOUT_S 600

/* Fails, with the way out, if that server's models cannot be loaded from here. */
int loader_check(const struct agent *agent, const struct probe_result *probed, struct error *err);

/*
 * `model` is one of those in `probed`; a `context_length` of 0 only ejects it. If it cannot be
 * loaded, what was ejected is loaded again as it was. `err` is NULL on success.
 */
struct loader *loader_start(struct agent *agent, const struct probe_result *probed,
    const json_t *model, json_int_t context_length,
    void (*done)(const struct error *err, void *arg), void *arg);
void loader_cancel(struct loader *loader);

#endif
