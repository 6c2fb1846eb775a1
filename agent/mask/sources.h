/* Which files and variables hold secrets, and what those are. */
#ifndef AGENT_MASK_SOURCES_H
#define AGENT_MASK_SOURCES_H

#include "agent/mask/values.h"
#include "lib/buf.h"

#define SOURCE_MAX_BYTES KIB(64) /* of a file, only so much counts */

/* Whether a file at that path, from the workspace's root, is worth reading. */
bool sources_may_hold_secrets(const char *path);

/*
 * Adds such a file's secrets. `contents` is NULL if it cannot be read. Returns whether it counts as
 * a secret file (FACT_SECRET_FILE), which the settings of git and of MCP clients do not.
 */
bool sources_add_file(
    struct values *values, const char *path, const struct buf *contents, unsigned options);

/* Adds a variable's secrets, if it has any. */
void sources_add_variable(struct values *values, const char *name, const char *value);

#endif
