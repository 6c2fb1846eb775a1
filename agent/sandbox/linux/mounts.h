/*
 * Guards what lies inside the workspace with mounts that only the command sees, since splitting
 * the workspace would stop every new file at its top. Landlock then forbids undoing the mounts.
 */
#ifndef AGENT_SANDBOX_LINUX_MOUNTS_H
#define AGENT_SANDBOX_LINUX_MOUNTS_H

#include "agent/sandbox/plan.h"

/* Whether this process may mount, by itself or in a user namespace. Tries it in a child. */
bool mounts_available(void);

/* Whether a guarded path gets its own mount: it is in the workspace, and in no guarded folder. */
bool mounts_include(const struct plan *plan, const char *path);

/* Whether mounts can guard all that lies in the workspace: nothing mounts on a missing path. */
bool mounts_suffice(const struct plan *plan);

/* Call it in a child, before Landlock. If it returns -1, with errno set, nothing may run. */
int mounts_apply(const struct plan *plan);

#endif
