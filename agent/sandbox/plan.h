/* Which paths a command may read and write, whatever system enforces that. */
#ifndef AGENT_SANDBOX_PLAN_H
#define AGENT_SANDBOX_PLAN_H

#include "agent/sandbox/path_set.h"

enum access {
	ACCESS_READ = 1 << 0,
	ACCESS_WRITE = 1 << 1,
};

/* All paths are resolved. */
struct plan {
	char *root;
	char *home;
	char *tmpdir;             /* the one that commands would use by themselves, or NULL */
	char *contained_caches;   /* holds the caches of each workspace's contained commands */
	const char *own_folder;   /* see sandbox_lend(); or NULL */
	struct path_set writable; /* the workspace, git directories, caches, the user's additions */
	struct path_set temporary; /* writable too, but for a home folder that lies inside */
	struct path_set guarded;   /* never written */
	struct path_set hidden;    /* those of the guarded that are not read either */
	struct path_set links;     /* on the way to a guarded path, so never replaced */
	/* A list that only grows, which a copy follows from `last_guard` on, on any thread. */
	struct guard_note *first_guard; /* NULL in a copy */
	struct guard_note *last_guard;
};

void plan_init(struct plan *plan, const char *root, const char *home);
void plan_copy(struct plan *to, const struct plan *from);
void plan_clear(struct plan *plan);

/*
 * Where `path` leads, as a new string; or NULL if it goes through a link that a command could
 * have planted, and so must not be made writable.
 */
char *plan_follow_trusted(const struct plan *plan, const char *path);

/* Guards where `path` leads, and each link on the way. */
void plan_guard(struct plan *plan, const char *path, bool hide);

/*
 * Whether `path` is guarded; and whether it is, or holds, a guarded path or a link to one. A copy
 * also knows what the original has come to guard since, so it must not be asked after that is gone.
 */
bool plan_guards(const struct plan *plan, const char *path);
bool plan_pins(const struct plan *plan, const char *path);

/* The `enum access` that commands have to `path`. */
unsigned plan_access(const struct plan *plan, const char *path);

/* Whether it is writable as a temporary file; with `tree`, all that lies below it as well. */
bool plan_is_temporary(const struct plan *plan, const char *path, bool tree);

#endif
