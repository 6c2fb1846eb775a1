/* Turns a layout into Landlock rules, for the files that exist at this moment. */
#ifndef AGENT_SANDBOX_LINUX_RULES_H
#define AGENT_SANDBOX_LINUX_RULES_H

#include "agent/sandbox/plan.h"

/*
 * Confines this process. With `whole_workspace`, something else guards what lies inside the
 * workspace, and it is not split. Returns -1 with errno set.
 */
int rules_enforce(const struct layout *layout, int abi, bool whole_workspace);

/* Whether it is one of the devices that every command may use. */
bool rules_allow_device(const char *path);

#endif
