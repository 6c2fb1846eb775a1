/* Waits on a new channel (protocol/channel.h) for the agent, and turns anyone else away. */
#ifndef CLI_EXEC_LISTENER_H
#define CLI_EXEC_LISTENER_H

#include "lib/error.h"

struct event_base;
struct listener;

/* `connected` owns its socket, which blocks. It may run again, and must not free the listener. */
struct listener *listener_new(struct event_base *base, const char *state_dir,
    void (*connected)(int socket, void *arg), void *arg, struct error *err);

/* Removes the socket's file. Harmless on NULL. */
void listener_free(struct listener *listener);

const char *listener_name(const struct listener *listener);

#endif
