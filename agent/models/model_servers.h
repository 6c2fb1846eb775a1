/*
 * The model servers that the operator has named, their keys, and the effort chosen for each model.
 * All agents of a user share the file; which server is active is kept for each workspace.
 *
 * A key belongs to a name and an address together, so it never follows a name to another address.
 */
#ifndef AGENT_MODELS_MODEL_SERVERS_H
#define AGENT_MODELS_MODEL_SERVERS_H

#include "agent/agent.h"

#define MODEL_SERVERS_DEFAULT "default" /* the server of --model-url */

/* A server's address as requests use it, which the caller frees. */
char *model_servers_base_url(const char *text) NEVER_NULL;

struct model_servers *model_servers_new(const struct agent *agent);
void model_servers_free(struct model_servers *config);

/* The active server, as a new {name, url, key?}. */
json_t *model_servers_active(const struct model_servers *config, struct error *err);

/* A new {servers: [{name, url, has_key, active}]}. */
json_t *model_servers_describe(const struct model_servers *config, struct error *err);

/* `changes` is {name, url?, key?, store?, active?}, unchecked. */
int model_servers_set(struct model_servers *config, const json_t *changes, struct error *err);
int model_servers_remove(struct model_servers *config, const char *name, struct error *err);

/* The name of the level that was chosen for a model, which the caller frees, or NULL. */
char *model_servers_effort(const struct model_servers *config, const char *model);
int model_servers_set_effort(
    struct model_servers *config, const char *model, const char *level, struct error *err);

#endif
