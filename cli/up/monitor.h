/* What `up` shows once it is serving: each call with its verdict, and the approvals to answer. */
#ifndef CLI_UP_MONITOR_H
#define CLI_UP_MONITOR_H

#include "cli/client/client.h"

/* It follows the hub's events, and connects again by itself. It returns once it is listening. */
struct monitor *monitor_new(struct client *client);
void monitor_free(struct monitor *monitor);

/* Prints nothing until this, so that the banner comes first. */
void monitor_begin(struct monitor *monitor);

bool monitor_is_connected(const struct monitor *monitor);

#endif
