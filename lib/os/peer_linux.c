/* TCP carries no credentials, so this asks the Linux kernel who owns the client's socket. */
#include "lib/os/peer.h"

#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static void
copy_endpoint(const union address *from, __be32 *host, __be16 *port)
{
	if (from->any.sa_family == AF_INET) {
		memcpy(host, &from->v4.sin_addr, sizeof(from->v4.sin_addr));
		*port = from->v4.sin_port;
	} else {
		memcpy(host, &from->v6.sin6_addr, sizeof(from->v6.sin6_addr));
		*port = from->v6.sin6_port;
	}
}

ino_t
peer_socket_of_own_user(int fd)
{
	union address ours = { .v6 = { 0 } }, theirs = { .v6 = { 0 } };
	socklen_t our_size = sizeof(ours), their_size = sizeof(theirs);

	if (getsockname(fd, &ours.any, &our_size) == -1 ||
	    getpeername(fd, &theirs.any, &their_size) == -1)
		return 0;

	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} query = {
		.header = { .nlmsg_len = sizeof(query),
		    .nlmsg_type = SOCK_DIAG_BY_FAMILY,
		    .nlmsg_flags = NLM_F_REQUEST },
		.body = { .sdiag_family = (__u8)theirs.any.sa_family,
		    .sdiag_protocol = IPPROTO_TCP,
		    .idiag_states = 1U << TCP_ESTABLISHED,
		    .id.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } },
	};
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
	} reply = { 0 };

	copy_endpoint(&theirs, query.body.id.idiag_src, &query.body.id.idiag_sport);
	copy_endpoint(&ours, query.body.id.idiag_dst, &query.body.id.idiag_dport);

	int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	if (kernel == -1)
		return 0;
	bool replied = send(kernel, &query, sizeof(query), 0) == sizeof(query) &&
	    recv(kernel, &reply, sizeof(reply), MSG_DONTWAIT) == sizeof(reply);
	close(kernel);

	/* A socket that its owner has closed has no inode, and is reported as root's. */
	return replied && reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
		reply.body.idiag_state != TCP_LISTEN && reply.body.idiag_uid == geteuid()
	    ? reply.body.idiag_inode
	    : 0;
}

double
peer_idle_s(int fd)
{
	struct tcp_info info;
	socklen_t length = sizeof(info);

	if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &length) == -1)
		return INFINITY;
	return info.tcpi_last_data_sent / 1000.0;
}
