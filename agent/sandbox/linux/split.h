/*
 * Landlock grants whole trees and has no deny rule. So a folder with a guarded path somewhere
 * below it is "split": it gets less access than the plan gives it, and its other entries are
 * granted one by one. Nothing can be created, removed or renamed directly in a split folder.
 */
#ifndef AGENT_SANDBOX_LINUX_SPLIT_H
#define AGENT_SANDBOX_LINUX_SPLIT_H

#include "agent/sandbox/plan.h"

/* The `enum access` that may be granted on `path`, given that this reaches all below it. */
unsigned split_tree_access(const struct plan *plan, const char *path);

/* Adds the folders that are split. */
void split_folders(const struct plan *plan, struct path_set *out);

#endif
