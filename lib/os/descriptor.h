/* Passing an open file to another process, over a Unix socket. */
#ifndef LIB_OS_DESCRIPTOR_H
#define LIB_OS_DESCRIPTOR_H

/* Returns -1 with errno set. `fd` stays open. */
int descriptor_send(int socket, int fd);

/* The next one, closed on exec; or -1 if the message holds none, or the sender has gone. */
int descriptor_receive(int socket);

#endif
