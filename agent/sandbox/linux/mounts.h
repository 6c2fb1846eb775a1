/*
 * Guards what lies inside the workspace with mounts that only the command sees, since splitting
 * the workspace would stop every new file at its top. Landlock then forbids undoing the mounts.
 */
#ifndef AGENT_SANDBOX_LINUX_MOUNTS_H
#define AGENT_SANDBOX_LINUX_MOUNTS_H

#include "agent/sandbox/plan.h"

/* Whether this process may mount, by itself or in a user namespace. Tries it in a child. */
bool covers_available(void);

/* Whether a guarded path gets its own cover: it is in the workspace, and in no guarded folder. */
bool covers_include(const struct layout *layout, const char *path);

/* Whether covers can guard all that lies in the workspace: a missing path cannot be covered. */
bool covers_suffice(const struct layout *layout);

/* Call it in a child, before Landlock. If it returns -1, with errno set, nothing may run. */
int covers_mount(const struct layout *layout);

#endif
