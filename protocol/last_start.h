/*
 * How the hub, and each folder's agent, were last started. It is kept in the state folder, so that
 * `up` can tell what is in force, and a client can start the same again.
 *
 * A record is {flags, settings}: by key, what the command line set, and all that was in force.
 */
#ifndef PROTOCOL_LAST_START_H
#define PROTOCOL_LAST_START_H

#include "lib/format/json.h"

/* `root` is an agent's folder, or NULL for the hub. */
int last_start_write(
    const char *state_dir, const char *root, const json_t *record, struct error *err);

/* A new record; an empty one if there has been no start. */
json_t *last_start_read(const char *state_dir, const char *root, struct error *err);

#endif
