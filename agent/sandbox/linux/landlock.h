/* Turns a plan into Landlock rules, for the files that exist at this moment. */
#ifndef AGENT_SANDBOX_LINUX_LANDLOCK_H
#define AGENT_SANDBOX_LINUX_LANDLOCK_H

#include "agent/sandbox/plan.h"

/* The first version that can allow moves between folders; stop truncation; stop signals. */
#define LANDLOCK_ABI_REFER 2
#define LANDLOCK_ABI_TRUNCATE 3
#define LANDLOCK_ABI_SCOPES 6

/* The running kernel's version of Landlock, or 0 if it has none. */
int landlock_abi(void);

/*
 * Confines this process. With `whole_workspace`, something else guards what lies inside the
 * workspace, and it is not split. Returns -1 with errno set.
 */
int landlock_enforce(const struct plan *plan, int abi, bool whole_workspace);

/* Whether it is one of the devices that every command may use. */
bool landlock_allows_device(const char *path);

#endif
