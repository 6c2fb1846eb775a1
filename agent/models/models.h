/*
 * The model servers, and getting a model ready to be asked. No server is contacted until someone
 * asks for a model or for the list.
 *
 * `done` never runs inside the start function or after models_cancel(), and the query is freed when
 * it is entered. It gets either a result or an error.
 */
#ifndef AGENT_MODELS_MODELS_H
#define AGENT_MODELS_MODELS_H

#include "agent/agent.h"
#include "agent/models/model.h"
#include "lib/format/json.h"

struct models_query;

/* Set and free agent->models. Cancel every query before the second. */
int models_start(struct agent *agent, struct error *err);
void models_stop(struct agent *agent);

/* Runs at the start of each turn, and loads the model if need be. `wanted` may be NULL. */
struct models_query *models_prepare(struct agent *agent, const char *wanted,
    void (*done)(struct model *model_take, const struct error *err, void *arg), void *arg);

/*
 * Gives the answer of GET /api/workspaces/{name}/models, also for a server that is offline. Unless
 * `fresh`, it may come from the last health check.
 */
struct models_query *models_list(
    struct agent *agent, bool fresh, void (*done)(const json_t *list, void *arg), void *arg);

/*
 * Loads a model (with enough context, if `context_length` is 0), or ejects it. `err` is NULL on
 * success. Once begun, the work goes on even if the query is cancelled.
 */
struct models_query *models_load(struct agent *agent, const char *id, json_int_t context_length,
    void (*done)(const struct error *err, void *arg), void *arg);
struct models_query *models_eject(struct agent *agent, const char *id,
    void (*done)(const struct error *err, void *arg), void *arg);

struct model_servers *models_servers(const struct agent *agent);

/* The level for a chat that has not chosen one. */
enum effort models_default_effort(const struct agent *agent, const char *id);

/* Harmless on NULL. */
void models_cancel(struct models_query *query);

#endif
