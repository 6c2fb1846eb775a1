/* The memory.json of lmstudio-agent-mcp, which is read once and never written. */
#ifndef AGENT_TOOLS_MEMORY_IMPORT_H
#define AGENT_TOOLS_MEMORY_IMPORT_H

#include "lib/error.h"

struct db;

/*
 * Imports all of the file or nothing. One that is missing, empty or broken is not marked as done,
 * so it is tried again by the next call; only a broken one is an error.
 */
int memory_import(struct db *db, const char *path, struct error *err);

#endif
