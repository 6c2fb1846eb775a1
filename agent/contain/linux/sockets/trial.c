#include "agent/contain/linux/sockets/trial.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "agent/contain/linux/sockets/diag.h"

union name {
	union address inet;
	struct sockaddr_un local;
};

/* A socket on a loopback port or an abstract name that the kernel picks; or -1. */
static int
open_bound(int family, int type, union name *name, socklen_t *size)
{
	int fd = socket(family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	*name = (union name){ .inet.v6 = { (sa_family_t)family, .sin6_addr = in6addr_loopback } };
	if (family == AF_INET)
		name->inet.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	*size = sizeof(*name);
	if (fd != -1 &&
	    (bind(fd, &name->inet.any,
		 family == AF_UNIX ? sizeof(sa_family_t) : address_size(&name->inet.any)) == -1 ||
		getsockname(fd, &name->inet.any, size) == -1)) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool
fails_to_send(int fd, const union name *to, socklen_t size)
{
	return sendto(fd, "", 1, MSG_NOSIGNAL, &to->inet.any, size) == -1 && errno == EPIPE &&
	    sendto(fd, "", 0, MSG_NOSIGNAL, &to->inet.any, size) == -1 && errno == EPIPE;
}

/* Whether a datagram socket that was shut down stays so, through all that is done to it later. */
static bool
stays_silent(int family)
{
	union name own;
	socklen_t size;
	int fd = open_bound(family, SOCK_DGRAM, &own, &size);

	/* Where IPv6 is off, IPv4 has to speak for it. */
	if (fd == -1)
		return family == AF_INET6;
	shutdown(fd, SHUT_WR);
	bool is_silent = fails_to_send(fd, &own, size) && connect(fd, &own.inet.any, size) == 0 &&
	    fails_to_send(fd, &own, size) &&
	    connect(fd, &(struct sockaddr){ AF_UNSPEC }, sizeof(struct sockaddr)) == 0 &&
	    fails_to_send(fd, &own, size);

	close(fd);
	return is_silent;
}

static void
cross_off(const struct diag_socket *socket, void *inode)
{
	if (socket->listens && socket->inode == *(ino_t *)inode)
		*(ino_t *)inode = 0;
}

static bool
lists_listeners(int family)
{
	union name own;
	socklen_t size;
	struct stat about;
	int fd = open_bound(family, SOCK_STREAM, &own, &size);

	if (fd == -1)
		return false;
	bool is_listed = listen(fd, 1) == 0 && fstat(fd, &about) == 0 &&
	    (family == AF_UNIX ? diag_each_unix(cross_off, &about.st_ino)
			       : diag_each_inet(family, IPPROTO_TCP, address_port(&own.inet.any),
				     cross_off, &about.st_ino)) == 0 &&
	    about.st_ino == 0;

	close(fd);
	return is_listed;
}

int
sockets_trial(struct error *err)
{
	if (!lists_listeners(AF_INET))
		return error_set(err, ERR_FAILED,
		    "this system does not tell who listens on a loopback port (it needs the kernel's tcp_diag)");
	if (!lists_listeners(AF_UNIX))
		return error_set(err, ERR_FAILED,
		    "this system does not tell who listens on a Unix socket (it needs the kernel's unix_diag)");
	if (!stays_silent(AF_INET) || !stays_silent(AF_INET6) || !stays_silent(AF_UNIX))
		return error_set(
		    err, ERR_FAILED, "this kernel cannot keep a datagram socket from sending");
	return 0;
}
