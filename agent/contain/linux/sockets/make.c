/* Making a command's sockets, in such a way that none can reach anything without the supervisor. */
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/contain/linux/sockets/handlers.h"

#define TYPE_FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)

/* An IPv6 address may end before its scope. */
#define SHORTEST_V6_ADDRESS offsetof(struct sockaddr_in6, sin6_scope_id)

static int
refuse(const struct trap *trap, enum refusal_kind kind, const char *what, int error)
{
	refusals_add(trap->confinement->refusals, kind, "opening %s", what);
	return error;
}

/* The errors are those of a kernel without such sockets, or of a user without the right to them. */
static int
check_kind(const struct trap *trap, int family, int type, int protocol)
{
	bool is_inet = family == AF_INET || family == AF_INET6;

	if (family == AF_UNIX)
		return 0;
	if (family == AF_NETLINK)
		return protocol == NETLINK_AUDIT
		    ? EPROTONOSUPPORT
		    : refuse(trap, REFUSAL_IN_PASSING, "a netlink socket", EPROTONOSUPPORT);
	if (family == AF_PACKET || (is_inet && (type == SOCK_RAW || type == SOCK_PACKET)))
		return refuse(trap, REFUSAL_CONTAINED, "a raw socket", EPERM);
	if (!is_inet)
		return refuse(trap, REFUSAL_IN_PASSING,
		    "a socket that is not for TCP, UDP or this machine", EAFNOSUPPORT);
	if ((type == SOCK_STREAM && (protocol == 0 || protocol == IPPROTO_TCP)) ||
	    (type == SOCK_DGRAM && (protocol == 0 || protocol == IPPROTO_UDP)))
		return 0;
	if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6)
		return refuse(trap, REFUSAL_CONTAINED, "a socket for ping", EACCES);
	/* Go tries it for every listener, and goes on with TCP. */
	if (protocol == IPPROTO_MPTCP)
		return EPROTONOSUPPORT;
	return refuse(trap, REFUSAL_IN_PASSING, "a socket for a protocol other than TCP or UDP",
	    EPROTONOSUPPORT);
}

static int
identify(struct copy *copy)
{
	struct stat about;

	if (fstat(copy->fd, &about) == -1)
		return errno;
	copy->inode = about.st_ino;
	return 0;
}

/* Fills in `fd` and `inode`. Neither of the two limits can be lifted without a capability. */
static int
open_socket(const struct trap *trap, struct copy *copy, int flags, int protocol)
{
	int error = trap_adopt_ids(trap);

	if (error != 0)
		return error;
	copy->fd = socket(copy->family, copy->type | SOCK_CLOEXEC | flags, protocol);
	trap_restore_ids();
	if (copy->fd == -1)
		return errno == EMFILE ? ENFILE : errno;
	/* The filter cannot see where sendmsg() sends. UDP says ENOTCONN, and does it all the same.
	 */
	if (copy->type == SOCK_DGRAM && shutdown(copy->fd, SHUT_WR) == -1 && errno != ENOTCONN)
		return errno;
	if (copy->type == SOCK_STREAM && copy->family != AF_UNIX &&
	    !sockets_of(trap)->ports_are_public &&
	    setsockopt(copy->fd, SOL_SOCKET, SO_BINDTOIFINDEX, &(int){ LOOPBACK_INDEX },
		sizeof(int)) == -1)
		return errno;
	return identify(copy);
}

/* To the kernel, a raw Unix socket is one for datagrams. */
static int
plain_type(int family, int type)
{
	type &= ~TYPE_FLAGS;
	return family == AF_UNIX && type == SOCK_RAW ? SOCK_DGRAM : type;
}

void
on_socket(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;
	struct copies *copies = sockets_of(trap)->copies;
	int family = (int)args[0], type = (int)args[1], protocol = (int)args[2];
	struct copy copy = { .fd = -1,
		.family = family,
		.type = plain_type(family, type),
		.command = trap->state,
		.thread = (pid_t)trap->call.pid };

	/* It lists interfaces and routes. Changing them, or sending to a process, takes a
	 * capability. */
	if (family == AF_NETLINK && protocol == NETLINK_ROUTE) {
		trap_hand_back(trap);
		return;
	}
	int error = check_kind(trap, family, copy.type, protocol);
	if (error == 0)
		error = open_socket(trap, &copy, type & SOCK_NONBLOCK, protocol);
	if (error == 0)
		error = copies_put(copies, &copy);
	if (error != 0) {
		socket_answer(trap, &copy, error);
		return;
	}
	copies_set_number(
	    copies, copy.inode, trap_give_descriptor(trap, copy.fd, type & SOCK_CLOEXEC));
	copy_close(&copy);
}

/*
 * Either of a pair of datagram sockets can also send to any that has a name. A pair for packets
 * keeps messages apart just as well, and cannot.
 */
void
on_socketpair(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;
	int family = (int)args[0], type = (int)args[1], ends[2], numbers[2] = { -1, -1 };

	if (family == AF_UNIX && plain_type(family, type) != SOCK_DGRAM) {
		trap_hand_back(trap);
		return;
	}
	int error =
	    family == AF_UNIX ? trap_write(trap, args[3], numbers, sizeof(numbers)) : EOPNOTSUPP;
	if (error == 0)
		error = trap_adopt_ids(trap);
	if (error == 0 &&
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (type & SOCK_NONBLOCK),
		(int)args[2], ends) == -1)
		error = errno;
	trap_restore_ids();
	if (error != 0) {
		trap_fail(trap, error);
		return;
	}
	for (size_t i = 0; i < COUNT_OF(ends); i++) {
		if (error == 0 &&
		    (numbers[i] = trap_add_descriptor(trap, ends[i], type & SOCK_CLOEXEC)) == -1)
			error = errno;
		close(ends[i]);
	}
	trap_fail(trap, error != 0 ? error : trap_write(trap, args[3], numbers, sizeof(numbers)));
}

int
socket_look_up(const struct trap *trap, struct copy *out)
{
	*out = (struct copy){ .fd = -1,
		.inode = caller_socket((pid_t)trap->call.pid, (int)trap->call.data.args[0]) };
	if (out->inode == 0)
		return errno;
	return trap_is_pending(trap) ? copies_get(sockets_of(trap)->copies, out->inode, out)
				     : ESRCH;
}

int
socket_keep(const struct trap *trap, struct copy *copy, enum stage stage)
{
	copy->stage = stage;
	copy->command = trap->state;
	copy->thread = (pid_t)trap->call.pid;
	copy->number = (int)trap->call.data.args[0];
	return copies_put(sockets_of(trap)->copies, copy);
}

/* `next` takes the place of `copy`, here and in the caller, whose epoll sets do not follow. */
static int
replace(const struct trap *trap, struct copy *copy, struct copy *next, int error)
{
	int flags = caller_descriptor_flags(trap);

	if (error == 0 && (flags == -1 || fcntl(next->fd, F_SETFL, flags & O_NONBLOCK) == -1))
		error = EBADF;
	if (error == 0)
		error = trap_replace_descriptor(
		    trap, next->fd, (int)trap->call.data.args[0], flags & O_CLOEXEC);
	copy_close(copy);
	*copy = *next;
	return error != 0 ? error : socket_keep(trap, copy, copy->stage);
}

int
socket_revive(const struct trap *trap, struct copy *copy)
{
	struct copy next = { .fd = -1,
		.family = copy->family,
		.type = copy->type,
		.stage = copy->stage == STAGE_BOUND ? STAGE_BOUND : STAGE_NEW };

	if (copy->fd != -1 && copy->stage != STAGE_STAND_IN)
		return 0;
	int error = open_socket(trap, &next, 0, 0);
	if (error == 0 && copy->stage != STAGE_STAND_IN && copy_restore(copy, next.fd) == -1)
		error = errno;
	return replace(trap, copy, &next, error);
}

int
socket_connect_to_keeper(const struct trap *trap, struct copy *copy, const union address *server)
{
	static const int timeouts[] = { SO_RCVTIMEO, SO_SNDTIMEO };
	enum service dns = copy->type == SOCK_STREAM ? SERVICE_DNS_OVER_TCP : SERVICE_DNS_OVER_UDP;
	struct copy next = { .fd = keeper_connect(sockets_of(trap)->keeper,
				 copy->family == AF_UNIX ? SERVICE_NSCD : dns),
		.family = copy->family,
		.type = copy->type,
		.stage = STAGE_STAND_IN,
		.name_server = *server };

	if (next.fd == -1)
		return errno;
	getsockname(copy->fd, &next.local.any, &(socklen_t){ sizeof(next.local) });
	for (size_t i = 0; i < COUNT_OF(timeouts); i++) {
		struct timeval limit;

		if (getsockopt(copy->fd, SOL_SOCKET, timeouts[i], &limit,
			&(socklen_t){ sizeof(limit) }) == 0)
			setsockopt(next.fd, SOL_SOCKET, timeouts[i], &limit, sizeof(limit));
	}
	copies_give_up(sockets_of(trap)->copies, copy->inode);
	return replace(trap, copy, &next, identify(&next));
}

/* The caller may close its own at once, which must be the last. */
void
socket_answer(const struct trap *trap, struct copy *copy, int error)
{
	copy_close(copy);
	trap_fail(trap, error);
}

int
given_address_read(
    const struct trap *trap, uint64_t pointer, uint64_t size, struct given_address *out)
{
	memset(out, 0, sizeof(*out));
	out->size = (socklen_t)size;
	if (out->size > sizeof(out->storage) || out->size < sizeof(sa_family_t))
		return EINVAL;
	return trap_read(trap, pointer, &out->storage, out->size);
}

int
given_address_check(const struct given_address *address, int family)
{
	if (family == AF_UNIX)
		return address->local.sun_family == AF_UNIX &&
			address->size > sizeof(sa_family_t) &&
			address->size <= sizeof(address->local)
		    ? 0
		    : EINVAL;
	if (address->size < (family == AF_INET ? sizeof(struct sockaddr_in) : SHORTEST_V6_ADDRESS))
		return EINVAL;
	return address->inet.any.sa_family == family ? 0 : EAFNOSUPPORT;
}
