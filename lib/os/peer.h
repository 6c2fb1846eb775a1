/* Who is at the other end of a connection. */
#ifndef LIB_OS_PEER_H
#define LIB_OS_PEER_H

#include <sys/types.h>

/* The inode of a loopback TCP connection's other end, if that is our own user's and open; or 0. */
ino_t peer_socket_of_own_user(int fd);

#endif
