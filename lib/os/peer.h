/* Who is at the other end of a connection. */
#ifndef LIB_OS_PEER_H
#define LIB_OS_PEER_H

#include <stdbool.h>

/* Whether the other end of a loopback TCP connection is, for certain, our own user's. */
bool peer_is_own_user(int fd);

#endif
