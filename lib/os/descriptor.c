#include "lib/os/descriptor.h"

#include <string.h>
#include <sys/socket.h>

/* A message of one byte that carries one descriptor. */
struct carrier {
	char byte;
	struct iovec data;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct msghdr message;
};

static void
carrier_init(struct carrier *carrier)
{
	*carrier = (struct carrier){
		.data = { &carrier->byte, 1 },
		.message = { .msg_iov = &carrier->data,
		    .msg_iovlen = 1,
		    .msg_control = carrier->control,
		    .msg_controllen = sizeof(carrier->control) },
	};
}

int
descriptor_send(int socket, int fd)
{
	struct carrier carrier;
	struct cmsghdr *header = (struct cmsghdr *)carrier.control;

	carrier_init(&carrier);
	header->cmsg_len = CMSG_LEN(sizeof(fd));
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	return sendmsg(socket, &carrier.message, MSG_NOSIGNAL) == 1 ? 0 : -1;
}

int
descriptor_receive(int socket)
{
	struct carrier carrier;
	int fd;

	carrier_init(&carrier);
	if (recvmsg(socket, &carrier.message, MSG_CMSG_CLOEXEC) != 1 ||
	    carrier.message.msg_controllen < CMSG_LEN(sizeof(fd)))
		return -1;
	memcpy(&fd, CMSG_DATA((struct cmsghdr *)carrier.control), sizeof(fd));
	return fd;
}
