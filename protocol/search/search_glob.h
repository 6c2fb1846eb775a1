/* The globs of agent_search, which are like those in .gitignore, with {a,b} besides. */
#ifndef PROTOCOL_SEARCH_SEARCH_GLOB_H
#define PROTOCOL_SEARCH_SEARCH_GLOB_H

#include <stdbool.h>

#include "lib/error.h"

struct search_glob;

struct search_glob *search_glob_new(const char *text, struct error *err);
void search_glob_free(struct search_glob *glob);

/*
 * A glob without a slash may match at any depth; one with a slash starts at either of the two
 * relative paths. One that matches a folder matches all below it. A leading ! turns it round.
 */
bool search_glob_matches(
    const struct search_glob *glob, const char *from_root, const char *from_start);

#endif
