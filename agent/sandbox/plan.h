/*
 * Which paths a command may read and write.
 *
 * Landlock grants whole trees and has no deny rule. So a folder with a guarded path somewhere
 * below it is "split": it gets less than its place deserves, and its other entries are granted
 * one by one. Nothing can be created, removed or renamed directly in a split folder.
 */
#ifndef AGENT_SANDBOX_PLAN_H
#define AGENT_SANDBOX_PLAN_H

#include "agent/sandbox/path_set.h"

enum access {
	ACCESS_READ = 1 << 0,
	ACCESS_WRITE = 1 << 1,
};

/* All paths are resolved. */
struct layout {
	char *root;
	char *home;
	struct paths writable;  /* the workspace, git directories, caches, the user's additions */
	struct paths temporary; /* writable too, but for a home folder that lies inside */
	struct paths guarded;   /* never written */
	struct paths hidden;    /* those of the guarded that are not read either */
	struct paths links;     /* on the way to a guarded path, so never replaced */
};

void layout_init(struct layout *layout, const char *root, const char *home);
void layout_clear(struct layout *layout);

/*
 * Where `path` leads, as a new string; or NULL if it goes through a link that a command could
 * have planted, and so must not be made writable.
 */
char *layout_follow_trusted(const struct layout *layout, const char *path);

/* Guards where `path` leads, and each link on the way. */
void layout_guard(struct layout *layout, const char *path, bool hide);

/* What `path` deserves; what may be granted on it, given that this reaches all below it. */
unsigned layout_access(const struct layout *layout, const char *path);
unsigned layout_tree_access(const struct layout *layout, const char *path);

/* Adds the folders that are split. */
void layout_split_folders(const struct layout *layout, struct paths *out);

#endif
