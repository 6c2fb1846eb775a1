/* The globs of agent_search, which are like those in .gitignore, with {a,b} besides. */
#ifndef AGENT_TOOLS_FILES_GLOB_H
#define AGENT_TOOLS_FILES_GLOB_H

#include <stdbool.h>

#include "lib/error.h"

struct path_glob;

struct path_glob *path_glob_new(const char *glob, struct error *err);
void path_glob_free(struct path_glob *glob);

/*
 * A glob without a slash may match at any depth; one with a slash starts at either of the two
 * relative paths. One that matches a folder matches all below it. A leading ! turns it round.
 */
bool path_glob_matches(const struct path_glob *glob, const char *from_root, const char *from_start);

#endif
