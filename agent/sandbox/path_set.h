/* Sets of absolute paths. */
#ifndef AGENT_SANDBOX_PATH_SET_H
#define AGENT_SANDBOX_PATH_SET_H

#include <stddef.h>

#include "lib/os/path.h"

/* Start from `{ 0 }`. */
struct path_set {
	char **items;
	size_t count;
};

/* Adds a copy, and returns whether it was new. */
bool path_set_add(struct path_set *set, const char *path);
void path_set_clear(struct path_set *set);

/* Whether a member is `path` or lies above it; whether a member is `folder` or lies below it. */
bool path_set_covers(const struct path_set *set, const char *path);
bool path_set_has_within(const struct path_set *set, const char *folder);

/* Adds each folder above `path`, outermost first. */
void path_set_add_ancestors(struct path_set *set, const char *path);

/* path_set_add() as a callback for path_follow(). */
void path_set_collect(const char *path, void *set);

#endif
