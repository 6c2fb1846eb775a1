#ifndef LIB_PEER_H
#define LIB_PEER_H

#include <stdbool.h>

/* Whether the other end of a loopback TCP connection is, for certain, our own user's. */
bool peer_is_own_user(int fd);

#endif
