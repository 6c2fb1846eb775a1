#include "agent/contain/linux/sockets/diag.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "lib/alloc.h"

/* The most that the kernel puts into one part of a dump. */
#define REPLY_BYTES KIB(32)

/* How the kernel packs a device's number for itself. */
#define MINOR_BITS 20

struct visitor {
	diag_visit *visit;
	void *arg;
};

typedef void reply_reader(const struct nlmsghdr *reply, void *arg);

/* Returns 0 or an errno value. The kernel has each part ready by the time that it is asked for. */
static int
read_replies(int kernel, reply_reader *read_one, void *arg)
{
	_Alignas(struct nlmsghdr) char part[REPLY_BYTES];

	for (;;) {
		ssize_t left = recv(kernel, part, sizeof(part), MSG_DONTWAIT);

		if (left == -1)
			return errno;
		for (const struct nlmsghdr *reply = (void *)part;
		     left >= (ssize_t)sizeof(*reply) && (ssize_t)reply->nlmsg_len <= left;
		     reply = NLMSG_NEXT(reply, left)) {
			if (reply->nlmsg_type == NLMSG_DONE || reply->nlmsg_type == NLMSG_ERROR)
				return -*(const int *)NLMSG_DATA(reply);
			read_one(reply, arg);
			if (!(reply->nlmsg_flags & NLM_F_MULTI))
				return 0;
		}
	}
}

static int
ask(int protocol, const struct nlmsghdr *request, reply_reader *read_one, void *arg)
{
	int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, protocol);

	if (kernel == -1)
		return -1;
	int error = send(kernel, request, request->nlmsg_len, 0) == -1
	    ? errno
	    : read_replies(kernel, read_one, arg);

	close(kernel);
	errno = error;
	return error == 0 ? 0 : -1;
}

/* Among those that follow a reply's fixed part; or NULL. */
static const struct rtattr *
find_attribute(const struct nlmsghdr *reply, size_t fixed_size, int type)
{
	int left = (int)(reply->nlmsg_len - NLMSG_SPACE(fixed_size));

	for (const struct rtattr *it =
		 (const void *)((const char *)reply + NLMSG_SPACE(fixed_size));
	     RTA_OK(it, left); it = RTA_NEXT(it, left))
		if (it->rta_type == type)
			return it;
	return NULL;
}

struct in6_addr
address_as_v6(const union address *address)
{
	struct in6_addr mapped = { .s6_addr = { [10] = 0xff, 0xff } };

	mapped.s6_addr32[3] = address->v4.sin_addr.s_addr;
	return address->any.sa_family == AF_INET6 ? address->v6.sin6_addr : mapped;
}

bool
address_is_loopback(const union address *address)
{
	struct in6_addr host = address_as_v6(address);

	return IN6_IS_ADDR_V4MAPPED(&host) ? host.s6_addr[12] == IN_LOOPBACKNET
					   : IN6_IS_ADDR_LOOPBACK(&host);
}

static void
read_inet(const struct nlmsghdr *reply, void *arg)
{
	const struct visitor *visitor = arg;
	const struct inet_diag_msg *body = NLMSG_DATA(reply);
	const struct rtattr *v6_only = find_attribute(reply, sizeof(*body), INET_DIAG_SKV6ONLY);
	struct diag_socket found = { .inode = body->idiag_inode,
		.cookie = (uint64_t)body->id.idiag_cookie[1] << 32 | body->id.idiag_cookie[0],
		.listens = body->idiag_state == TCP_LISTEN,
		.address = address_as_v6(
		    &(union address){ .v4 = { AF_INET, .sin_addr = { body->id.idiag_src[0] } } }),
		.is_v6_only = v6_only != NULL && *(const uint8_t *)RTA_DATA(v6_only) };

	if (body->idiag_family == AF_INET6)
		memcpy(&found.address, body->id.idiag_src, sizeof(found.address));
	visitor->visit(&found, visitor->arg);
}

int
diag_each_inet(int family, int protocol, int port, diag_visit *visit, void *arg)
{
	struct visitor visitor = { visit, arg };
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = { { sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP },
		{ .sdiag_family = AF_INET6,
		    .sdiag_protocol = (__u8)protocol,
		    .idiag_states = protocol == IPPROTO_TCP ? 1U << TCP_LISTEN : ~0U,
		    .id.idiag_sport = htons((uint16_t)port) } };
	int status = ask(NETLINK_SOCK_DIAG, &request.header, read_inet, &visitor);

	if (status == -1 || family == AF_INET6)
		return status;
	request.body.sdiag_family = AF_INET;
	return ask(NETLINK_SOCK_DIAG, &request.header, read_inet, &visitor);
}

int
diag_pick_listener(const union address *address, diag_visit *visit, void *arg)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = { { sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		{ .sdiag_family = (__u8)address->any.sa_family,
		    .sdiag_protocol = IPPROTO_TCP,
		    .id = { .idiag_sport = htons((uint16_t)address_port(&address->any)),
			.idiag_if = LOOPBACK_INDEX,
			.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } } };

	if (address->any.sa_family == AF_INET6)
		memcpy(request.body.id.idiag_src, &address->v6.sin6_addr, sizeof(struct in6_addr));
	else
		request.body.id.idiag_src[0] = address->v4.sin_addr.s_addr;
	int status =
	    ask(NETLINK_SOCK_DIAG, &request.header, read_inet, &(struct visitor){ visit, arg });

	return status == -1 && errno == ENOENT ? 0 : status;
}

static void
read_unix(const struct nlmsghdr *reply, void *arg)
{
	const struct visitor *visitor = arg;
	const struct unix_diag_msg *body = NLMSG_DATA(reply);
	const struct rtattr *name = find_attribute(reply, sizeof(*body), UNIX_DIAG_NAME),
			    *place = find_attribute(reply, sizeof(*body), UNIX_DIAG_VFS);
	struct diag_socket found = { .inode = body->udiag_ino,
		.cookie = (uint64_t)body->udiag_cookie[1] << 32 | body->udiag_cookie[0],
		.listens = body->udiag_state == TCP_LISTEN,
		.type = body->udiag_type };

	if (name == NULL)
		return;
	found.name = RTA_DATA(name);
	found.name_length = RTA_PAYLOAD(name);
	if (place != NULL) {
		const struct unix_diag_vfs *file = RTA_DATA(place);

		found.device = makedev(file->udiag_vfs_dev >> MINOR_BITS,
		    file->udiag_vfs_dev & ((1U << MINOR_BITS) - 1));
		found.file = file->udiag_vfs_ino;
	}
	visitor->visit(&found, visitor->arg);
}

int
diag_each_unix(diag_visit *visit, void *arg)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = { { sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP },
		{ .sdiag_family = AF_UNIX,
		    .udiag_states = 1U << TCP_LISTEN | 1U << TCP_CLOSE,
		    .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_VFS } };

	return ask(NETLINK_SOCK_DIAG, &request.header, read_unix, &(struct visitor){ visit, arg });
}

static void
read_route(const struct nlmsghdr *reply, void *is_local)
{
	*(bool *)is_local = ((const struct rtmsg *)NLMSG_DATA(reply))->rtm_type == RTN_LOCAL;
}

int
diag_is_local(const union address *address)
{
	bool is_v6 = address->any.sa_family == AF_INET6, is_local = false;
	size_t size = is_v6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
	struct {
		struct nlmsghdr header;
		struct rtmsg body;
		struct rtattr destination;
		struct in6_addr host;
	} request = { { (__u32)(sizeof(request) - sizeof(request.host) + size), RTM_GETROUTE,
			  NLM_F_REQUEST },
		{ .rtm_family = (__u8)address->any.sa_family, .rtm_dst_len = (__u8)(size * 8) },
		{ (unsigned short)RTA_LENGTH(size), RTA_DST } };

	if (address_is_loopback(address))
		return 1;
	memcpy(&request.host, is_v6 ? (const void *)&address->v6.sin6_addr : &address->v4.sin_addr,
	    size);
	if (ask(NETLINK_ROUTE, &request.header, read_route, &is_local) == 0)
		return is_local;
	return errno == ENETUNREACH || errno == EHOSTUNREACH ? 0 : -1;
}
