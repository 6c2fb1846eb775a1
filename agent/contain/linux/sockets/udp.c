/*
 * A command's UDP sockets cannot send (make.c), so no call that is handed back here can either.
 * What they are good for is learning a route, and asking a name server.
 *
 * Writes to a connected socket cannot be seen, so one for port 53 is swapped for a connection to
 * the keeper. A query that names its destination is answered here. Either way, the calls that would
 * tell the difference are answered as if the name server had spoken, since resolvers check that.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/contain/linux/sockets/handlers.h"

#define MAX_PARTS 8

/* Where a message is to go in the caller's memory. */
struct receipt {
	struct copy copy;
	int flags;
	struct iovec parts[MAX_PARTS];
	size_t part_count;
	uint64_t source, source_size; /* of the address and its length; or 0 */
	uint64_t header;              /* of recvmsg(); or 0 */
};

static bool
is_udp(const struct copy *copy)
{
	return copy->type == SOCK_DGRAM && copy->family != AF_UNIX;
}

/* An IPv6 socket takes IPv4 addresses too. */
static int
check_address(const struct copy *copy, const struct given_address *to)
{
	return given_address_check(to, to->inet.any.sa_family == AF_INET ? AF_INET : copy->family);
}

static void
note_refusal(const struct trap *trap, enum refusal_kind kind, const union address *address)
{
	struct destination to;

	destination_from_address(&to, &address->any);
	refusals_add(trap->confinement->refusals, kind, "sending UDP to %s", to.text);
}

static void
count_one(const struct diag_socket *socket UNUSED, void *count)
{
	++*(int *)count;
}

/* How many UDP sockets have this port; 0 if that cannot be told. */
static int
count_on_port(int port)
{
	int count = 0;

	return diag_each_inet(AF_INET, IPPROTO_UDP, port, count_one, &count) == 0 ? count : 0;
}

/* getaddrinfo() connects to each address that it has found, only to sort them. */
static bool
seems_meant_for_sending(const struct trap *trap, const union address *to)
{
	int port = address_port(&to->any);

	return port != 0 && !network_owns_address(sockets_of(trap)->network, &to->any) &&
	    (diag_is_local(to) != 1 || count_on_port(port) > 0);
}

void
udp_connect(const struct trap *trap, struct copy *copy, const struct given_address *to)
{
	bool disconnects = to->inet.any.sa_family == AF_UNSPEC;
	int error = disconnects ? 0 : check_address(copy, to);

	if (error != 0 || (error = socket_revive(trap, copy)) != 0) {
		socket_answer(trap, copy, error);
		return;
	}
	if (connect(copy->fd, &to->inet.any, to->size) == -1)
		error = errno;
	if (!disconnects && address_port(&to->inet.any) == DNS_PORT) {
		error = socket_connect_to_keeper(trap, copy, &to->inet);
	} else if (!disconnects && error == 0) {
		if (seems_meant_for_sending(trap, &to->inet))
			note_refusal(trap, REFUSAL_IN_PASSING, &to->inet);
		copy->name_server = (union address){ 0 };
		error = socket_keep(trap, copy, STAGE_BOUND);
	}
	socket_answer(trap, copy, error);
}

/* Where a datagram reaches this socket and no other, over the loopback interface. */
static bool
find_way_back(const struct copy *copy, struct destination *out)
{
	union address own = { 0 };
	socklen_t size = sizeof(own);

	if (getsockname(copy->fd, &own.any, &size) == -1 ||
	    (address_port(&own.any) == 0 &&
		(bind(copy->fd, &own.any, size) == -1 ||
		    getsockname(copy->fd, &own.any, &size) == -1)))
		return false;
	destination_from_address(out, &own.any);
	return address_is_loopback(&out->address) && count_on_port(out->port) == 1;
}

static bool
send_back(const struct copy *copy, const void *answer, size_t length)
{
	struct destination back;

	if (!find_way_back(copy, &back))
		return false;
	const struct sockaddr *to = &back.address.any;
	int courier = socket(to->sa_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (courier == -1)
		return false;
	bool is_sent = sendto(courier, answer, length, 0, to, address_size(to)) != -1;

	close(courier);
	return is_sent;
}

/* The socket stays the same one where it can, as an event loop may be watching it by now. */
static int
answer_query(const struct trap *trap, struct copy *copy, const union address *server,
    const void *query, size_t length)
{
	unsigned char answer[NETWORK_DNS_MAX_BYTES];
	int error = copy->fd == -1 ? socket_revive(trap, copy) : 0;

	if (error == 0 && copy->stage != STAGE_STAND_IN) {
		size_t size = network_answer_dns(sockets_of(trap)->network, query, length, answer);

		copy->name_server = *server;
		error = socket_keep(trap, copy, STAGE_BOUND);
		if (error != 0 || size == 0 || send_back(copy, answer, size))
			return error;
		error = socket_connect_to_keeper(trap, copy, server);
	}
	if (error == 0 && length > 0 &&
	    send(copy->fd, query, length, MSG_DONTWAIT | MSG_NOSIGNAL) == -1)
		return errno;
	return error;
}

static void
send_datagram(const struct trap *trap, struct copy *copy, const struct msghdr *message,
    const struct iovec *parts)
{
	unsigned char query[DNS_QUERY_MAX_BYTES];
	struct given_address to;
	size_t length = 0;
	int error =
	    given_address_read(trap, (uintptr_t)message->msg_name, message->msg_namelen, &to);

	if (error == 0)
		error = is_udp(copy) ? check_address(copy, &to) : unix_refuse_datagram(trap, &to);
	if (error == 0 && address_port(&to.inet.any) != DNS_PORT) {
		note_refusal(trap, REFUSAL_CONTAINED, &to.inet);
		error = EPERM;
	}
	if (error == 0 && parts == NULL)
		error = EMSGSIZE;
	for (size_t i = 0; error == 0 && i < message->msg_iovlen; length += parts[i++].iov_len)
		error = parts[i].iov_len > sizeof(query) - length
		    ? EMSGSIZE
		    : trap_read(
			  trap, (uintptr_t)parts[i].iov_base, query + length, parts[i].iov_len);
	if (error == 0)
		error = answer_query(trap, copy, &to.inet, query, length);
	copy_close(copy);
	errno = error;
	trap_finish(trap, error == 0 ? (long)length : -1);
}

static void
hand_back(const struct trap *trap, struct copy *copy)
{
	copy_close(copy);
	trap_hand_back(trap);
}

static void *
in_caller(uint64_t address)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
	return (void *)(uintptr_t)address;
}

/* `parts` has room for MAX_PARTS. */
static bool
read_parts(const struct trap *trap, const struct msghdr *message, struct iovec *parts)
{
	return message->msg_iovlen <= MAX_PARTS &&
	    trap_read(trap, (uintptr_t)message->msg_iov, parts,
		message->msg_iovlen * sizeof(*parts)) == 0;
}

void
on_sendto(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;
	struct copy copy;

	if (socket_look_up(trap, &copy) != 0 || copy.type != SOCK_DGRAM)
		hand_back(trap, &copy);
	else
		send_datagram(trap, &copy,
		    &(struct msghdr){ in_caller(args[4]), (socklen_t)args[5], .msg_iovlen = 1 },
		    &(struct iovec){ in_caller(args[1]), args[2] });
}

void
on_sendmsg(const struct trap *trap)
{
	struct copy copy;
	struct msghdr message;
	struct iovec parts[MAX_PARTS];

	if (socket_look_up(trap, &copy) != 0 || copy.type != SOCK_DGRAM ||
	    trap_read(trap, trap->call.data.args[1], &message, sizeof(message)) != 0 ||
	    message.msg_name == NULL)
		hand_back(trap, &copy);
	else
		send_datagram(
		    trap, &copy, &message, read_parts(trap, &message, parts) ? parts : NULL);
}

/* As the kernel does: as much of it as fits, and its whole length. */
static int
write_address(const struct trap *trap, const union address *address, uint64_t at, uint64_t size_at)
{
	socklen_t room, size = address_size(&address->any);
	int error = trap_read(trap, size_at, &room, sizeof(room));

	if (error == 0)
		error = trap_write(trap, at, address, MIN(room, size));
	return error != 0 ? error : trap_write(trap, size_at, &size, sizeof(size));
}

/* Returns as recv() does, and does not wait. */
static long
receive(const struct trap *trap, const struct receipt *receipt)
{
	unsigned char answer[DNS_QUERY_MAX_BYTES];
	ssize_t got = recv(
	    receipt->copy.fd, answer, sizeof(answer), MSG_DONTWAIT | (receipt->flags & MSG_PEEK));
	size_t done = 0;
	int error = 0;

	if (got == -1)
		return -1;
	for (size_t i = 0, size; error == 0 && i < receipt->part_count; i++, done += size) {
		size = MIN(receipt->parts[i].iov_len, (size_t)got - done);
		error =
		    trap_write(trap, (uintptr_t)receipt->parts[i].iov_base, answer + done, size);
	}
	if (error == 0 && receipt->source != 0)
		error = write_address(
		    trap, &receipt->copy.name_server, receipt->source, receipt->source_size);
	if (error == 0 && receipt->header != 0) {
		trap_write(trap, receipt->header + offsetof(struct msghdr, msg_controllen),
		    &(size_t){ 0 }, sizeof(size_t));
		trap_write(trap, receipt->header + offsetof(struct msghdr, msg_flags),
		    &(int){ done < (size_t)got ? MSG_TRUNC : 0 }, sizeof(int));
	}
	errno = error;
	if (error != 0)
		return -1;
	return receipt->flags & MSG_TRUNC ? got : (long)done;
}

static void
finish_receipt(const struct trap *trap, struct receipt *receipt, long result)
{
	trap_finish(trap, result);
	copy_close(&receipt->copy);
	free(receipt);
}

static void
wait_and_receive(const struct trap *trap, void *arg)
{
	struct receipt *receipt = arg;
	double deadline = caller_deadline(receipt->copy.fd, SO_RCVTIMEO);

	errno = caller_await(trap, receipt->copy.fd, POLLIN, deadline);
	finish_receipt(trap, receipt, errno == 0 ? receive(trap, receipt) : -1);
}

static void
receive_answer(const struct trap *trap, const struct receipt *wanted)
{
	struct receipt *receipt = xmalloc(sizeof(*receipt));
	bool blocks =
	    !(wanted->flags & MSG_DONTWAIT) && !(fcntl(wanted->copy.fd, F_GETFL) & O_NONBLOCK);
	long result = receive(trap, wanted);
	int error = errno;

	*receipt = *wanted;
	if (result == -1 && error == EAGAIN && blocks &&
	    trap_defer(trap, wait_and_receive, receipt))
		return;
	errno = error;
	finish_receipt(trap, receipt, result);
}

static bool
awaits_answers(const struct trap *trap, struct copy *copy)
{
	return socket_look_up(trap, copy) == 0 && copy->fd != -1 && is_udp(copy) &&
	    copy->name_server.any.sa_family != AF_UNSPEC;
}

void
on_recvfrom(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;
	struct receipt receipt = { .flags = (int)args[3],
		.parts = { { in_caller(args[1]), args[2] } },
		.part_count = 1,
		.source = args[4],
		.source_size = args[5] };

	if (awaits_answers(trap, &receipt.copy))
		receive_answer(trap, &receipt);
	else
		hand_back(trap, &receipt.copy);
}

void
on_recvmsg(const struct trap *trap)
{
	struct receipt receipt = { .header = trap->call.data.args[1] };
	struct msghdr message;

	if (!awaits_answers(trap, &receipt.copy) ||
	    trap_read(trap, receipt.header, &message, sizeof(message)) != 0 ||
	    !read_parts(trap, &message, receipt.parts)) {
		hand_back(trap, &receipt.copy);
		return;
	}
	receipt.part_count = message.msg_iovlen;
	receipt.source = (uintptr_t)message.msg_name;
	receipt.source_size = receipt.header + offsetof(struct msghdr, msg_namelen);
	receive_answer(trap, &receipt);
}

void
on_getsockname(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;
	struct copy copy;

	if (socket_look_up(trap, &copy) == 0 && copy.stage == STAGE_STAND_IN && copy.fd != -1 &&
	    copy.family != AF_UNIX)
		socket_answer(trap, &copy, write_address(trap, &copy.local, args[1], args[2]));
	else
		hand_back(trap, &copy);
}
