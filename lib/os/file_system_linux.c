#include "lib/os/file_system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "lib/alloc.h"

#define ACL_ATTRIBUTE "system.posix_acl_access"

char *
file_folder_path(int folder)
{
	char link[40];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", folder);
	return realpath(folder == AT_FDCWD ? "." : link, NULL);
}

int
file_copy_extended_attributes(int from, int to)
{
	char *names = xmalloc(XATTR_LIST_MAX), *value = xmalloc(XATTR_SIZE_MAX);
	ssize_t length = flistxattr(from, names, XATTR_LIST_MAX);
	int status = length == -1 && errno != ENOTSUP ? -1 : 0;

	/* A new file has inherited its folder's default ACL. */
	if (fremovexattr(to, ACL_ATTRIBUTE) == -1 && errno != ENODATA && errno != ENOTSUP)
		status = -1;
	for (ssize_t at = 0; at < length && status == 0; at += (ssize_t)strlen(names + at) + 1) {
		ssize_t size = fgetxattr(from, names + at, value, XATTR_SIZE_MAX);

		status = size == -1 ? -1 : fsetxattr(to, names + at, value, (size_t)size, 0);
	}
	free(value);
	free(names);
	return status;
}

/* A read lease is refused while there is a writer. The signal that breaks one must not be fatal. */
bool
file_has_writer(int fd)
{
	if (fcntl(fd, F_SETSIG, SIGURG) == -1)
		return false;
	if (fcntl(fd, F_SETLEASE, F_RDLCK) == -1)
		return errno == EAGAIN;
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}
