/*
 * Turns a plan into Landlock rules, for the files that exist at this moment.
 *
 * Landlock grants whole trees and has no deny rule. So a folder with a guarded path somewhere
 * below it is "split": it gets less access than the plan gives it, and its other entries are
 * granted one by one. Nothing can be created, removed or renamed directly in a split folder.
 */
#ifndef AGENT_SANDBOX_LINUX_LANDLOCK_H
#define AGENT_SANDBOX_LINUX_LANDLOCK_H

#include "agent/sandbox/linux/landlock_calls.h"
#include "agent/sandbox/plan.h"

/*
 * Confines this process. With `whole_workspace`, something else guards what lies inside the
 * workspace, and it is not split. Returns -1 with errno set.
 */
int landlock_enforce(const struct plan *plan, int abi, bool whole_workspace);

/* The `enum access` that may be granted on `path`, given that this reaches all below it. */
unsigned landlock_tree_access(const struct plan *plan, const char *path);

#endif
