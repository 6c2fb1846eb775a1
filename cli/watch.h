/* What `up` shows once it is serving: each call with its verdict, and the approvals to answer. */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

#include "cli/client.h"

/* It follows the hub's events, and connects again by itself. It returns once it is listening. */
struct watch *watch_new(struct client *client);
void watch_free(struct watch *watch);

/* Prints nothing until this, so that the banner comes first. */
void watch_begin(struct watch *watch);

bool watch_is_connected(const struct watch *watch);

#endif
