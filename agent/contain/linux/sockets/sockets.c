/*
 * The supervisor makes each socket, keeps a copy, and connects that, to an address that it has read
 * once. A call is handed back only if it is harmless on every socket that a command can hold, since
 * another thread can put a different one at its descriptor meanwhile.
 */
#include "agent/contain/linux/sockets/sockets.h"

#include <errno.h>
#include <netinet/tcp.h>

#include "agent/contain/linux/sockets/handlers.h"
#include "agent/contain/linux/sockets/trial.h"

static void
on_connect(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;
	struct given_address to;
	struct copy copy;
	int unreadable = given_address_read(trap, args[1], args[2], &to),
	    error = socket_look_up(trap, &copy);

	if (unreadable != 0 && (error == 0 || error == ENOENT))
		error = unreadable;
	/* A netlink socket speaks to the kernel anyway. Any other stays as it is, for good. */
	if (error == ENOENT)
		trap_fail(trap, caller_descriptor_is_netlink(trap) ? 0 : EISCONN);
	else if (error != 0)
		socket_answer(trap, &copy, error);
	else if (copy.family == AF_UNIX)
		unix_connect(trap, &copy, &to);
	else if (copy.type == SOCK_STREAM)
		tcp_connect(trap, &copy, &to);
	else
		udp_connect(trap, &copy, &to);
}

/* Binding to an address that names its interface ties the socket to that one, even if it fails. */
static bool
would_untie(const struct trap *trap, const struct copy *copy, const union address *address)
{
	return copy->type == SOCK_STREAM && copy->family == AF_INET6 &&
	    !sockets_of(trap)->ports_are_public && IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr);
}

static int
bind_as_caller(
    const struct trap *trap, const struct copy *copy, const struct given_address *address)
{
	int error = trap_adopt_ids(trap);

	if (error == 0 && bind(copy->fd, &address->inet.any, address->size) == -1)
		error = errno;
	trap_restore_ids();
	return error;
}

static int
bind_inet(const struct trap *trap, struct copy *copy, const struct given_address *address)
{
	if (copy->stage > STAGE_BOUND)
		return EINVAL;
	if (would_untie(trap, copy, &address->inet)) {
		refusals_add(trap->confinement->refusals, REFUSAL_CONTAINED,
		    "serving on a link-local address");
		return EADDRNOTAVAIL;
	}
	int error = socket_revive(trap, copy);
	if (error == 0)
		error = bind_as_caller(trap, copy, address);
	/* A copy may be all that still holds the port. */
	if (error == EADDRINUSE) {
		copies_sweep(sockets_of(trap)->copies);
		error = bind_as_caller(trap, copy, address);
	}
	return error != 0 ? error : socket_keep(trap, copy, STAGE_BOUND);
}

static void
on_bind(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;
	struct given_address address;
	struct copy copy;
	int unreadable = given_address_read(trap, args[1], args[2], &address),
	    error = socket_look_up(trap, &copy);

	if (unreadable != 0 && (error == 0 || error == ENOENT))
		error = unreadable;
	int family = address.inet.any.sa_family;

	if (error == ENOENT && (family == AF_NETLINK || family == AF_UNIX))
		trap_hand_back(trap);
	else if (error != 0)
		socket_answer(trap, &copy, error == ENOENT ? EINVAL : error);
	else if (copy.family == AF_UNIX)
		unix_bind(trap, &copy, &address);
	else
		socket_answer(trap, &copy, bind_inet(trap, &copy, &address));
}

/* Such a server works for the workspace's commands, so nothing else would tell of it. */
static void
note_if_out_of_reach(const struct trap *trap, const struct copy *copy)
{
	union address own = { 0 };
	struct destination at;

	if (copy->type != SOCK_STREAM || copy->family == AF_UNIX ||
	    sockets_of(trap)->ports_are_public ||
	    getsockname(copy->fd, &own.any, &(socklen_t){ sizeof(own) }) == -1)
		return;
	destination_from_address(&at, &own.any);
	if (!address_is_loopback(&at.address))
		refusals_add(trap->confinement->refusals, REFUSAL_CONTAINED,
		    "opening %s to the user and other hosts (the user does reach a server on localhost, and can set sandbox_public_ports)",
		    at.text);
}

/* The caller does it itself, so that its clients are told its own process and user. */
static void
on_listen(const struct trap *trap)
{
	struct sockets *sockets = sockets_of(trap);
	struct copy copy;
	int error = socket_look_up(trap, &copy);

	if (error == 0)
		note_if_out_of_reach(trap, &copy);
	copy_close(&copy);
	if (error != 0 && error != ENOENT) {
		trap_fail(trap, error);
		return;
	}
	if (!listeners_add(sockets->listeners, copy.inode)) {
		trap_fail(trap, ENOBUFS);
		return;
	}
	/* Unless it is going to fail. */
	if (copy.type != SOCK_DGRAM &&
	    (copy.stage == STAGE_BOUND || (copy.stage == STAGE_NEW && copy.family != AF_UNIX)))
		copies_forget(sockets->copies, copy.inode);
	trap_hand_back(trap);
}

/* clang-format off */
#define INT_IS(argument, value) { argument, UINT32_MAX, value }
#define IS_GIVEN(argument) { argument, UINT64_MAX, 0, true }
#define FAST_OPEN(argument, flag) { argument, MSG_FASTOPEN, flag }
#define OPTION(level, name, answer) \
	{ SCMP_SYS(setsockopt), .error = (answer), .when = { INT_IS(1, level), INT_IS(2, name) } }

static const struct trap_rule rules[] = {
	{ SCMP_SYS(socket), on_socket },
	{ SCMP_SYS(bind), on_bind },
	{ SCMP_SYS(listen), on_listen },
	{ SCMP_SYS(connect), on_connect },
	/* Nearly all pairs are Unix streams, and go by. These are the types with the second bit. */
	{ SCMP_SYS(socketpair), on_socketpair, .when = { { 1, SOCK_DGRAM, SOCK_DGRAM } } },
	{ SCMP_SYS(socketpair), on_socketpair, .when = { { 0, UINT64_MAX, AF_UNIX, true } } },
	/* Its arguments are in memory, where the filter cannot see them. */
	{ SCMP_SYS(socketcall), .error = ENOSYS },

	/* For DNS and for refusals. Calls without an address, and messages with flags, go by. */
	{ SCMP_SYS(sendto), on_sendto, .when = { FAST_OPEN(3, 0), IS_GIVEN(4) } },
	{ SCMP_SYS(sendmsg), on_sendmsg, .when = { INT_IS(2, 0) } },
	{ SCMP_SYS(recvfrom), on_recvfrom, .when = { IS_GIVEN(4) } },
	{ SCMP_SYS(recvmsg), on_recvmsg, .when = { INT_IS(2, 0) } },
	{ SCMP_SYS(getsockname), on_getsockname },

	/* TCP Fast Open connects when it sends. This is the error of a kernel that has it off. */
	{ SCMP_SYS(sendto), .error = EOPNOTSUPP, .when = { FAST_OPEN(3, MSG_FASTOPEN) } },
	{ SCMP_SYS(sendmsg), .error = EOPNOTSUPP, .when = { FAST_OPEN(2, MSG_FASTOPEN) } },
	{ SCMP_SYS(sendmmsg), .error = EOPNOTSUPP, .when = { FAST_OPEN(3, MSG_FASTOPEN) } },
	OPTION(IPPROTO_TCP, TCP_FASTOPEN_CONNECT, EOPNOTSUPP),

	/* It can turn the socket into one for another protocol. */
	OPTION(IPPROTO_TCP, TCP_ULP, ENOENT),

	/* A source route takes packets to another host first. */
	OPTION(IPPROTO_IP, IP_OPTIONS, EPERM),
	OPTION(IPPROTO_IPV6, IPV6_RTHDR, EPERM),
	OPTION(IPPROTO_IPV6, IPV6_2292RTHDR, EPERM),
	OPTION(IPPROTO_IPV6, IPV6_2292PKTOPTIONS, EPERM),

	/* Joining a group tells the network its address. It seems to succeed, and nothing arrives. */
	OPTION(IPPROTO_IP, IP_ADD_MEMBERSHIP, 0),
	OPTION(IPPROTO_IP, IP_ADD_SOURCE_MEMBERSHIP, 0),
	OPTION(IPPROTO_IP, MCAST_JOIN_GROUP, 0),
	OPTION(IPPROTO_IP, MCAST_JOIN_SOURCE_GROUP, 0),
	OPTION(IPPROTO_IPV6, IPV6_ADD_MEMBERSHIP, 0),
	OPTION(IPPROTO_IPV6, MCAST_JOIN_GROUP, 0),
	OPTION(IPPROTO_IPV6, MCAST_JOIN_SOURCE_GROUP, 0),
	{ 0 },
};
/* clang-format on */

static enum listener
look_up_listener(void *listeners, const struct sockaddr *address)
{
	return listeners_find_tcp(listeners, address);
}

static void
stop(void *shared)
{
	struct sockets *sockets = shared;

	keeper_free(sockets->keeper);
	copies_free(sockets->copies);
	listeners_free(sockets->listeners);
	free(sockets->account);
	free(sockets);
}

static int
start(struct network *network, void **shared, struct error *err)
{
	if (sockets_trial(err) == -1)
		return -1;
	struct sockets *sockets = xmalloc(sizeof(*sockets));

	*sockets = (struct sockets){ network, copies_new(), listeners_new(), account_find(),
		.ports_are_public = network_has_public_ports(network) };
	if (sockets->copies != NULL)
		sockets->keeper = keeper_new(network, sockets->copies, sockets->account);
	if (sockets->keeper == NULL) {
		stop(sockets);
		return error_set(err, ERR_FAILED, "the agent has too many open files or threads");
	}
	network_set_listener_lookup(network, look_up_listener, sockets->listeners);
	*shared = sockets;
	return 0;
}

static void *
open_command(void *shared, const struct confinement *confinement UNUSED)
{
	struct command_sockets *command = xmalloc(sizeof(*command));

	command->shared = shared;
	return command;
}

static void
close_command(void *state)
{
	struct command_sockets *command = state;

	copies_give_up_all_of(command->shared->copies, command);
	free(command);
}

const struct trap_family socket_calls = { rules, start, stop, open_command, close_command };
