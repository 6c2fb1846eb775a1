/* Asking the kernel, over netlink, about the sockets and addresses of this network namespace. */
#ifndef AGENT_CONTAIN_LINUX_SOCKETS_DIAG_H
#define AGENT_CONTAIN_LINUX_SOCKETS_DIAG_H

#include <stdint.h>
#include <sys/types.h>

#include "agent/contain/network/destination.h"

/* The same in every network namespace. */
#define LOOPBACK_INDEX 1

struct diag_socket {
	ino_t inode;
	uint64_t cookie; /* unlike an inode, it is never used again */
	bool listens;

	/* IPv4 and IPv6. An IPv4 address is given in its mapped form. */
	struct in6_addr address;
	bool is_v6_only;

	/* Unix. `device` is that of the file's mount, and `file` the low half of its inode. */
	int type;
	dev_t device;
	uint32_t file;
	const char *name;
	size_t name_length;
};

typedef void diag_visit(const struct diag_socket *socket, void *arg);

/*
 * These return -1 with errno set. They visit: the TCP listeners, or all UDP sockets, on a port (0
 * for any) that IPv6 could reach, and with AF_INET also those for IPv4; and the Unix sockets that
 * are not connected.
 */
int diag_each_inet(int family, int protocol, int port, diag_visit *visit, void *arg);
int diag_each_unix(diag_visit *visit, void *arg);

/*
 * Visits one listener that would now accept at an address, if there is any. It is much quicker than
 * the above, but says nothing of others that share the port.
 */
int diag_pick_listener(const union address *address, diag_visit *visit, void *arg);

/* Whether packets to an address stay on this machine: 1 or 0; or -1 if that cannot be told. */
int diag_is_local(const union address *address);

struct in6_addr address_as_v6(const union address *address);
bool address_is_loopback(const union address *address);

#endif
