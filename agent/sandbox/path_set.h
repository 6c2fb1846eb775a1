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

/* Adds a copy, unless it is there already. */
void path_set_add(struct path_set *set, const char *path);
void path_set_copy(struct path_set *to, const struct path_set *from);
void path_set_clear(struct path_set *set);

bool path_set_has(const struct path_set *set, const char *path);

/* Whether a member is `path` or lies above it. */
bool path_set_covers(const struct path_set *set, const char *path);

/* The first member that is `folder` or lies below it, or NULL. */
const char *path_set_first_within(const struct path_set *set, const char *folder);

/* Adds each folder above `path`, outermost first. */
void path_set_add_ancestors(struct path_set *set, const char *path);

/* path_set_add() as a callback for path_follow(). */
void path_set_collect(const char *path, void *set);

#endif
