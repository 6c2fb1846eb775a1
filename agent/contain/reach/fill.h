/*
 * Fills a workspace's own caches from the person's, as far as its commands need, so that what the
 * person has downloaded is there offline. It is done on the supervisor's threads, and may take
 * long.
 */
#ifndef AGENT_CONTAIN_REACH_FILL_H
#define AGENT_CONTAIN_REACH_FILL_H

#include "agent/contain/reach/reach.h"

/* A tool is about to find that this file of its cache is missing. */
void fill_missing(const struct reach *reach, const char *path);

/*
 * A program of this name is about to run, which looks for files without opening them. `done` starts
 * as 0, and keeps one command from doing the same work twice.
 */
void fill_for_program(const struct reach *reach, const char *name, uint64_t *done);

/*
 * Whether `asked` is cargo's own link to the person's settings, which it also finds by itself above
 * `cwd`. It would then add up their lists.
 */
bool fill_repeats_settings(const struct reach *reach, const char *asked, const char *cwd);

#endif
