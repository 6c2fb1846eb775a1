/* A change to a file shows under all of its names, of which the policy has judged only one. */
#ifndef AGENT_TOOLS_FILES_HARD_LINKS_H
#define AGENT_TOOLS_FILES_HARD_LINKS_H

#include <sys/stat.h>

#include "agent/agent.h"

/* Refuses a file that is shared with a package store, or is also one of signalbox's own. */
int hard_links_check(
    const struct agent *agent, const char *path, const struct stat *info, struct error *err);

/* Refuses only the latter. */
int hard_links_check_own(
    const struct agent *agent, const char *path, const struct stat *info, struct error *err);

#endif
