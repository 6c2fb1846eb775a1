/* Absolute paths, and sets of them. */
#ifndef AGENT_SANDBOX_PATH_SET_H
#define AGENT_SANDBOX_PATH_SET_H

#include <stddef.h>

#include "lib/os/path.h"

/* Start from `{ 0 }`. */
struct paths {
	char **items;
	size_t count;
};

/* Adds a copy, and returns whether it was new. */
bool paths_add(struct paths *paths, const char *path);
void paths_clear(struct paths *paths);

/* Whether a member is `path` or lies above it; whether a member is `folder` or lies below it. */
bool paths_contain(const struct paths *paths, const char *path);
bool paths_meet(const struct paths *paths, const char *folder);

/* Adds each folder above `path`, outermost first. */
void paths_add_ancestors(struct paths *paths, const char *path);

/* paths_add() as a callback for path_follow(). */
void paths_collect(const char *path, void *paths);

#endif
