/* Joining the agent's PATH with that of the person's shell. Each function gives a new string. */
#ifndef AGENT_SPAWN_SEARCH_PATH_H
#define AGENT_SPAWN_SEARCH_PATH_H

#include <stdbool.h>

#include "lib/alloc.h"

/* The entries ahead of the first of the system's folders. */
char *search_path_lead(const char *path) NEVER_NULL;

struct search_paths {
	const char *own;      /* the agent's */
	const char *given;    /* what the shell was started with: part of `own`, spelt otherwise */
	const char *returned; /* what it made of that */
	/* Whether an entry of `own` was put there for a project, as an activated venv's was. */
	bool (*is_projects)(const char *entry, const void *arg);
	const void *arg;
};

/*
 * No entry of `own` is lost, and if the shell adds nothing it is unchanged. What the shell puts
 * ahead of the system's folders comes first, but for the project's entries.
 */
char *search_path_join(const struct search_paths *paths) NEVER_NULL;

/* `onto`, behind the entries that `changed` has and `base` has not. */
char *search_path_rebase(const char *changed, const char *base, const char *onto) NEVER_NULL;

#endif
