#include "agent/terminal/osdep.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/text.h"

void
osdep_track_senders(int socket)
{
	setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int));
}

/* Linux never joins the bytes of different senders in one read. */
ssize_t
osdep_receive(int socket, char *bytes, size_t max, pid_t *sender)
{
	union {
		struct cmsghdr aligned;
		char space[CMSG_SPACE(sizeof(struct ucred))];
	} control;
	struct msghdr header = { .msg_iov = &(struct iovec){ bytes, max },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control) };
	struct ucred credentials = { 0 };
	ssize_t got = recvmsg(socket, &header, MSG_DONTWAIT);
	const struct cmsghdr *first = got > 0 ? CMSG_FIRSTHDR(&header) : NULL;

	if (first != NULL && first->cmsg_type == SCM_CREDENTIALS)
		memcpy(&credentials, CMSG_DATA(first), sizeof(credentials));
	*sender = credentials.pid;
	return got;
}

char *
osdep_cwd(pid_t pid, const char *reported)
{
	char link[64], path[PATH_MAX];
	struct stat real, named;

	snprintf(link, sizeof(link), "/proc/%d/cwd", pid);
	if (stat(link, &real) == -1 ||
	    (*reported == '/' && stat(reported, &named) == 0 && named.st_dev == real.st_dev &&
		named.st_ino == real.st_ino))
		return xstrdup(reported);
	ssize_t length = readlink(link, path, sizeof(path));
	if (length <= 0)
		return xstrdup(reported);
	char *cwd = xstrndup(path, (size_t)length);
	if (real.st_nlink == 0 && text_ends_with(cwd, " (deleted)"))
		cwd[(size_t)length - strlen(" (deleted)")] = '\0';
	return cwd;
}
