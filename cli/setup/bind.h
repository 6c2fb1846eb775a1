/* `signalbox setup CLIENT --hooks` and `--remove`. Each reports, and returns the exit status. */
#ifndef CLI_SETUP_BIND_H
#define CLI_SETUP_BIND_H

#include "cli/args/command.h"
#include "cli/setup/clients.h"

/* The client must have hooks. */
int setup_bind(const struct invocation *invocation, const struct setup_client *target);

int setup_unbind(
    const struct invocation *invocation, const struct setup_client *target, bool only_hooks);

#endif
