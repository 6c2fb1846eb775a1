/* `signalbox up --detach`: a hub and agents that outlive the command, where none is running. */
#ifndef CLI_UP_DETACH_H
#define CLI_UP_DETACH_H

#include "cli/client/client.h"

/* Prints what serves the folders, as JSON or for people, and returns the exit status. */
int detach_run(struct client *client, const json_t *roots);

#endif
