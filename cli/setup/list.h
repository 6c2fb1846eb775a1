/* `signalbox setup` alone: the clients that are installed, and how each is connected. */
#ifndef CLI_SETUP_LIST_H
#define CLI_SETUP_LIST_H

#include "cli/args/command.h"

/* On a terminal it offers to bind those that are not. Returns the exit status. */
int setup_list(const struct invocation *invocation);

#endif
