/* What the handlers of socket calls share. */
#ifndef AGENT_CONTAIN_LINUX_SOCKETS_HANDLERS_H
#define AGENT_CONTAIN_LINUX_SOCKETS_HANDLERS_H

#include <sys/un.h>

#include "agent/contain/linux/sockets/caller.h"
#include "agent/contain/linux/sockets/keeper.h"
#include "agent/contain/linux/sockets/listeners.h"

/* A workspace's. */
struct sockets {
	struct network *network;
	struct copies *copies;
	struct listeners *listeners;
	struct account *account; /* or NULL */
	struct keeper *keeper;
	bool ports_are_public; /* if not, each TCP socket is tied to the loopback interface */
};

/* A command's, and a trap's `state`. */
struct command_sockets {
	struct sockets *shared;
};

/* An address as a caller gave it. The bytes after it are zero. */
struct given_address {
	union {
		union address inet;
		struct sockaddr_un local;
		struct sockaddr_storage storage;
	};
	socklen_t size;
};

static inline struct sockets *
sockets_of(const struct trap *trap)
{
	return ((struct command_sockets *)trap->state)->shared;
}

/*
 * make.c. Here and below, an int is 0 or an errno value, and the functions that take a copy and
 * return nothing close it and answer the trap.
 */
void on_socket(const struct trap *trap);
void on_socketpair(const struct trap *trap);

/* The entry for the call's first argument. ENOENT: a socket, but connected, listening or not ours.
 */
int socket_look_up(const struct trap *trap, struct copy *out);

/* If the copy was given up, or is a stand-in, puts a new socket like it at the caller's descriptor.
 */
int socket_revive(const struct trap *trap, struct copy *copy);

/* Puts a connection to the keeper at the caller's descriptor, in place of one to `server`. */
int socket_connect_to_keeper(
    const struct trap *trap, struct copy *copy, const union address *server);

/* Notes how far the socket has come, and that the caller's descriptor is the one to watch. */
int socket_keep(const struct trap *trap, struct copy *copy, enum stage stage);

void socket_answer(const struct trap *trap, struct copy *copy, int error);

int given_address_read(
    const struct trap *trap, uint64_t pointer, uint64_t size, struct given_address *out);

/* Whether it is a whole address of that family, as the kernel would say. */
int given_address_check(const struct given_address *address, int family);

/* tcp.c */
void tcp_connect(const struct trap *trap, struct copy *copy, const struct given_address *to);

/* udp.c */
void udp_connect(const struct trap *trap, struct copy *copy, const struct given_address *to);
void on_sendto(const struct trap *trap);
void on_sendmsg(const struct trap *trap);
void on_recvfrom(const struct trap *trap);
void on_recvmsg(const struct trap *trap);
void on_getsockname(const struct trap *trap);

/* unix.c */
void unix_bind(const struct trap *trap, struct copy *copy, const struct given_address *name);
void unix_connect(const struct trap *trap, struct copy *copy, const struct given_address *to);

/* For a datagram, which cannot be sent: the error to give, with a refusal unless it is a log's. */
int unix_refuse_datagram(const struct trap *trap, const struct given_address *to);

#endif
