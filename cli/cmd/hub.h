#ifndef CLI_CMD_HUB_H
#define CLI_CMD_HUB_H

#include "cli/command.h"

/* The port on which a hub with these settings listens. */
int hub_port_of(const struct invocation *invocation);

#endif
