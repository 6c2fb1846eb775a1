/* The other end of a connection: who it is, and whether it reads. */
#ifndef LIB_OS_PEER_H
#define LIB_OS_PEER_H

#include <sys/types.h>

/* The inode of a loopback TCP connection's other end, if that is our own user's and open; or 0. */
ino_t peer_socket_of_own_user(int fd);

/* For how long a TCP connection has sent no data, as when the peer takes none; or INFINITY. */
double peer_idle_s(int fd);

#endif
