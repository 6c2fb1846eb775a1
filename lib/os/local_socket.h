/*
 * Unix sockets that keep the bounds of messages, named within an open folder, whose path may be
 * longer than an address. They do not block, and are closed on exec. On failure -1, with errno set.
 */
#ifndef LIB_OS_LOCAL_SOCKET_H
#define LIB_OS_LOCAL_SOCKET_H

int local_socket_listen(int folder, const char *name);
int local_socket_connect(int folder, const char *name);

#endif
