/* Running this program again, as a hub or an agent. */
#ifndef CLI_UP_RELAUNCH_H
#define CLI_UP_RELAUNCH_H

#include <sys/types.h>

#include "cli/command.h"

/*
 * A new JSON array: `command`, then the invocation's flags that it takes too, but for --hub and
 * --port, which mean other things to a hub and to an agent.
 */
json_t *relaunch_arguments(const struct invocation *invocation, const char *command);

/* After a fork: becomes it, in a session of its own and without input. `token` may be NULL. */
_Noreturn void relaunch_exec(const json_t *arguments, const char *token);

/* Starts it in a session of its own, with our stderr. It gets SIGTERM if this process dies. */
pid_t relaunch_start(
    const struct invocation *invocation, const json_t *arguments, struct error *err);

#endif
