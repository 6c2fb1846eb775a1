/*
 * A folder for each local server, with its packages and browser profiles. It lies in the state
 * folder, which no command and no other server can read or write.
 */
#ifndef AGENT_SERVERS_CACHES_H
#define AGENT_SERVERS_CACHES_H

#include "agent/agent.h"

/* Makes it if it is missing, and returns its real path as a new string. */
char *server_caches_prepare(
    const struct agent *agent, const char *name, bool of_user, struct error *err);

/* Sets in an object the variables that lead tools there. */
void server_caches_add_variables(const struct agent *agent, const char *folder, json_t *variables);

/* Removes, in the background, those of workspaces that are gone or long unused. May be NULL. */
struct cache_sweep *cache_sweep_start(const struct agent *agent);
void cache_sweep_stop(struct cache_sweep *sweep);

#endif
