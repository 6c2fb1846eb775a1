#include "lib/os/local_socket.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int
open_socket(int folder, const char *name, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *any = (const struct sockaddr *)&address;

	if (snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", folder,
		name) >= (int)sizeof(address.sun_path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd == -1)
		return -1;
	if (listens ? bind(fd, any, sizeof(address)) == 0 && listen(fd, SOMAXCONN) == 0
		    : connect(fd, any, sizeof(address)) == 0)
		return fd;
	int cause = errno;
	close(fd);
	errno = cause;
	return -1;
}

int
local_socket_listen(int folder, const char *name)
{
	return open_socket(folder, name, true);
}

int
local_socket_connect(int folder, const char *name)
{
	return open_socket(folder, name, false);
}
