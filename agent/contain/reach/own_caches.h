/*
 * A workspace's own package caches. No tool checks all that it takes from its cache, since the
 * index that names a hash lies there too, so a contained command writes to none of the person's.
 *
 *   ALL/ID/workspace   its path; the time of this file is that of the last use
 *   ALL/ID/files/      the caches, which its contained commands can write
 *   ALL/ID/ways/       stand-ins for the closed folders above the workspace
 */
#ifndef AGENT_CONTAIN_REACH_OWN_CACHES_H
#define AGENT_CONTAIN_REACH_OWN_CACHES_H

#include <stdatomic.h>

#include "agent/contain/reach/places.h"

#define OWN_CACHES_FILES "files"
#define OWN_CACHES_WAYS "ways"
#define OWN_CACHES_KEPT_DAYS 30

/* ALL/ID, as a new string. */
char *own_caches_locate(const char *all, const char *root) NEVER_NULL;

/* Makes it if it is missing, and notes that it is in use. Returns whether it is there. */
bool own_caches_use(const char *folder, const char *root);

/* Sets in an object the variables that lead tools to `files`. */
void own_caches_add_variables(const char *files, const struct places *places, json_t *variables);

/* These may take long, and end early once `stop` is set. The first spares `own`. */
void own_caches_remove_unused(const char *all, const char *own, const atomic_bool *stop);
void own_caches_remove(const char *folder, const atomic_bool *stop);

#endif
