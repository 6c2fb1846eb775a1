/* What /proc tells of a caller, and waiting in its place. */
#ifndef AGENT_CONTAIN_LINUX_SOCKETS_CALLER_H
#define AGENT_CONTAIN_LINUX_SOCKETS_CALLER_H

#include "agent/contain/linux/trap/trap.h"

/* The inode of the socket at a thread's descriptor; or 0, with errno set as a socket call would. */
ino_t caller_socket(pid_t thread, int number);

/* Of the call's first argument: its O_ flags, or -1; and whether it is a netlink socket. */
int caller_descriptor_flags(const struct trap *trap);
bool caller_descriptor_is_netlink(const struct trap *trap);

/* Opens with O_PATH what a path means to the caller, with its ids. Returns -1 with errno set. */
int caller_open(const struct trap *trap, const char *path);

/* Whether the caller still waits, and has no signal to handle that asks it to end. */
bool caller_still_waits(const struct trap *trap);

/* When, by clock_steady_s(), a socket's SO_SNDTIMEO or SO_RCVTIMEO runs out if it starts now. */
double caller_deadline(int socket, int option);

/* In a deferred handler. Returns 0 once the socket is ready, EAGAIN at the deadline, or EINTR. */
int caller_await(const struct trap *trap, int socket, short events, double deadline);

#endif
