/* Copies bytes both ways between two sockets, as fast as each takes them, and passes on their ends.
 */
#ifndef AGENT_CONTAIN_NETWORK_RELAY_H
#define AGENT_CONTAIN_NETWORK_RELAY_H

#include <stdbool.h>

#include "lib/alloc.h"

/* What is held for each direction, also while a connection waits for its verdict. */
#define RELAY_BUFFER_BYTES KIB(128)

struct bufferevent;
struct relay;

/* Both stay the caller's. `ended` runs once, when both directions have ended or one has broken. */
struct relay *relay_new(struct bufferevent *a, struct bufferevent *b,
    void (*ended)(void *arg, bool broken), void *arg) NEVER_NULL;

/* Harmless on NULL. */
void relay_free(struct relay *relay);

#endif
