/* Connecting a command's TCP socket: to the workspace's own listener, or else to the proxy. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "agent/contain/linux/sockets/handlers.h"

struct attempt {
	struct copy copy;
	union address to;
	bool is_direct;   /* to the workspace's own */
	bool is_repeated; /* an earlier call began it */
	bool blocks;
};

static void
disconnect(const struct copy *copy)
{
	(void)connect(copy->fd, &(struct sockaddr){ AF_UNSPEC }, sizeof(struct sockaddr));
}

static void
fail(const struct trap *trap, struct attempt *attempt, int error)
{
	struct copy *copy = &attempt->copy;

	if (copy->stage == STAGE_CONNECTING)
		socket_keep(trap, copy, STAGE_NEW);
	/* An event loop closes it next, and the copy would keep it in that loop's epoll set. */
	if (!attempt->blocks)
		copies_give_up(sockets_of(trap)->copies, copy->inode);
	socket_answer(trap, copy, error);
}

static enum listener
recheck(const struct trap *trap, struct attempt *attempt)
{
	struct copy *copy = &attempt->copy;
	struct destination plain;

	destination_from_address(&plain, &attempt->to.any);
	copy->peer = plain.address;
	return listeners_recheck_tcp(sockets_of(trap)->listeners, &copy->peer, &copy->listener);
}

static void
succeed(const struct trap *trap, struct attempt *attempt)
{
	struct sockets *sockets = sockets_of(trap);
	struct copy *copy = &attempt->copy;

	/* Another program may have taken the port since the look-up. */
	if (attempt->is_direct && recheck(trap, attempt) == LISTENER_FOREIGN) {
		disconnect(copy);
		fail(trap, attempt, ECONNREFUSED);
		return;
	}
	copy_close(copy);
	if (attempt->blocks || attempt->is_repeated) {
		copies_forget(sockets->copies, copy->inode);
		trap_fail(trap, 0);
	} else {
		socket_keep(trap, copy, STAGE_CONNECTED);
		trap_fail(trap, EINPROGRESS);
	}
}

/* False if too many wait already. */
static bool
defer(const struct trap *trap, const struct attempt *attempt,
    void (*go_on)(const struct trap *trap, void *attempt))
{
	struct attempt *moved = xmalloc(sizeof(*moved));

	*moved = *attempt;
	if (trap_defer(trap, go_on, moved))
		return true;
	free(moved);
	return false;
}

/* `if_pending` is the answer if the handshake is still under way. */
static void
conclude(const struct trap *trap, struct attempt *attempt, int if_pending)
{
	struct copy *copy = &attempt->copy;
	int error = 0;

	switch (copy_tcp_state(copy)) {
	case TCP_SYN_SENT:
		socket_answer(trap, copy, if_pending);
		break;
	case TCP_CLOSE:
		getsockopt(copy->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
		disconnect(copy);
		/* A reset is the sweep's doing, as the listener has gone. */
		fail(trap, attempt, error == 0 || error == ECONNRESET ? ECONNREFUSED : error);
		break;
	default:
		succeed(trap, attempt);
	}
}

static void
await_handshake(const struct trap *trap, void *arg)
{
	struct attempt *attempt = arg;
	int fd = attempt->copy.fd,
	    error = caller_await(trap, fd, POLLOUT, caller_deadline(fd, SO_SNDTIMEO));

	conclude(trap, attempt, error == EINTR ? EINTR : EINPROGRESS);
	free(attempt);
}

/* Has the sweep watch a connection that is left pending. False if it must not be left so. */
static bool
watch(const struct trap *trap, struct attempt *attempt)
{
	attempt->copy.listener = 0;
	return (!attempt->is_direct || recheck(trap, attempt) == LISTENER_OWN) &&
	    socket_keep(trap, &attempt->copy, STAGE_CONNECTING) == 0;
}

/* The handshake has begun. It is over at once, unless the listener's queue is full. */
static void
follow(const struct trap *trap, struct attempt *attempt)
{
	int error = 0;

	if (copy_tcp_state(&attempt->copy) == TCP_SYN_SENT) {
		if (!attempt->is_repeated && !watch(trap, attempt))
			error = ECONNREFUSED;
		else if (attempt->blocks && defer(trap, attempt, await_handshake))
			return;
		else if (attempt->blocks)
			error = EAGAIN;
	}
	if (error == 0) {
		conclude(trap, attempt, attempt->is_repeated ? EALREADY : EINPROGRESS);
		return;
	}
	disconnect(&attempt->copy);
	fail(trap, attempt, error);
}

static void
begin(const struct trap *trap, struct attempt *attempt)
{
	const struct sockaddr *to = &attempt->to.any;
	int fd = attempt->copy.fd, flags = fcntl(fd, F_GETFL);

	/* The flag is the caller's too, which could clear it and so make this wait after all. */
	if (attempt->blocks)
		fcntl(fd, F_SETFL, flags | O_NONBLOCK);
	trap_allow_forks();
	int status = attempt->is_direct ? connect(fd, to, address_size(to))
					: network_connect(trap->confinement->network, fd, to);
	int error = status == 0 ? 0 : errno;
	trap_hold_forks();
	if (attempt->blocks)
		fcntl(fd, F_SETFL, flags);
	if (error == ENETUNREACH && attempt->is_direct && !address_is_loopback(&attempt->to))
		refusals_add(trap->confinement->refusals, REFUSAL_CONTAINED,
		    "serving on an IPv6 address other than [::1] or [::]");
	if (error == 0 || error == EINPROGRESS || error == EINTR)
		follow(trap, attempt);
	else
		fail(trap, attempt, error);
}

static void
begin_deferred(const struct trap *trap, void *attempt)
{
	begin(trap, attempt);
	free(attempt);
}

/* Finds who would accept, and leaves in `to` the very address that this holds for. */
static enum listener
find_listener(struct sockets *sockets, union address *to)
{
	struct destination plain;

	if (network_owns_address(sockets->network, &to->any))
		return LISTENER_ELSEWHERE;
	destination_from_address(&plain, &to->any);
	if (to->any.sa_family == AF_INET6)
		to->v6.sin6_addr = address_as_v6(&plain.address);
	else
		*to = plain.address;
	enum listener listener = listeners_find_tcp(sockets->listeners, &to->any);
	if (listener != LISTENER_OWN || plain.address.any.sa_family == AF_INET ||
	    address_is_loopback(to) || sockets->ports_are_public)
		return listener;

	/* Tied to the loopback interface, IPv6 has no route to this machine's other addresses. */
	union address loopback = { .v6 = { AF_INET6, to->v6.sin6_port, 0, IN6ADDR_LOOPBACK_INIT } };

	if (listeners_find_tcp(sockets->listeners, &loopback.any) == LISTENER_OWN)
		*to = loopback;
	return listener;
}

void
tcp_connect(const struct trap *trap, struct copy *copy, const struct given_address *to)
{
	int error = given_address_check(to, copy->family);

	/* Nothing is connected yet, or else the socket would be unknown here. */
	if (to->inet.any.sa_family == AF_UNSPEC && copy->stage <= STAGE_BOUND) {
		socket_answer(trap, copy, 0);
		return;
	}
	if (error == 0 && copy->stage == STAGE_CONNECTED) {
		copies_forget(sockets_of(trap)->copies, copy->inode);
		socket_answer(trap, copy, 0);
		return;
	}
	if (error == 0)
		error = copy->stage == STAGE_STAND_IN ? EISCONN : socket_revive(trap, copy);
	if (error != 0) {
		socket_answer(trap, copy, error);
		return;
	}
	struct attempt attempt = { *copy, to->inet, .is_repeated = copy->stage == STAGE_CONNECTING,
		.blocks = !(fcntl(copy->fd, F_GETFL) & O_NONBLOCK) };

	if (attempt.is_repeated) {
		follow(trap, &attempt);
		return;
	}
	enum listener listener = find_listener(sockets_of(trap), &attempt.to);

	attempt.is_direct = listener == LISTENER_OWN;
	if (!attempt.is_direct && address_port(&to->inet.any) == DNS_PORT)
		socket_answer(trap, copy, socket_connect_to_keeper(trap, copy, &to->inet));
	else if (listener == LISTENER_NONE)
		fail(trap, &attempt, ECONNREFUSED);
	else if (attempt.is_direct || !defer(trap, &attempt, begin_deferred))
		begin(trap, &attempt);
}
