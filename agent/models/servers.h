/*
 * The model servers that the operator has named, their keys, and the effort chosen for each model.
 * All agents of a user share the file; which server is active is kept for each workspace.
 *
 * A key belongs to a name and an address together, so it never follows a name to another address.
 */
#ifndef AGENT_MODELS_SERVERS_H
#define AGENT_MODELS_SERVERS_H

#include "agent/agent.h"

#define ROSTER_DEFAULT "default" /* the server of --model-url */

/* A server's address as requests use it, which the caller frees. */
char *roster_base_url(const char *text) NEVER_NULL;

struct roster *roster_new(const struct agent *agent);
void roster_free(struct roster *roster);

/* The active server, as a new {name, url, key?}. */
json_t *roster_active(const struct roster *roster, struct error *err);

/* A new {servers: [{name, url, has_key, active}]}. */
json_t *roster_describe(const struct roster *roster, struct error *err);

/* `changes` is {name, url?, key?, store?, active?}, unchecked. */
int roster_set(struct roster *roster, const json_t *changes, struct error *err);
int roster_remove(struct roster *roster, const char *name, struct error *err);

/* The name of the level that was chosen for a model, which the caller frees, or NULL. */
char *roster_effort(const struct roster *roster, const char *model);
int roster_set_effort(
    struct roster *roster, const char *model, const char *level, struct error *err);

#endif
