/* Which folder a client's project is served as, and starting what serves it. */
#ifndef CLI_HOOK_SERVE_H
#define CLI_HOOK_SERVE_H

#include "cli/args/command.h"

/*
 * The root for the real path `folder`, as a new string: that of the innermost of the hub's
 * `workspaces` (which may be NULL) that holds it and that an agent of ours has served, else that of
 * its repository, else the folder itself. Fails where that would open too much.
 */
char *serve_choose_root(const struct invocation *invocation, const char *folder,
    const json_t *workspaces, struct error *err);

/* Starts the hub, and the agent of `root` unless that is NULL, where they are not running. */
int serve_start(const struct invocation *invocation, const char *root, struct error *err);

#endif
