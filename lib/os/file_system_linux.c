#include "lib/os/file_system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "lib/alloc.h"
#include "lib/os/file.h"
#include "lib/os/process_tree.h"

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

static bool
writes_at_own_offset(pid_t pid, int fd)
{
	char *path = xasprintf("/proc/%d/fdinfo/%d", pid, fd);
	struct buf info = { 0 };
	struct error ignored;

	file_read(path, KIB(64), &info, &ignored);
	const char *field = strstr(buf_text(&info), "flags:");
	long flags = field != NULL ? strtol(field + strlen("flags:"), NULL, 8) : O_RDONLY;

	buf_free(&info);
	free(path);
	return (flags & (O_ACCMODE | O_APPEND)) == O_WRONLY;
}

pid_t
file_find_overwriter(const char *path)
{
	DIR *listing = opendir("/proc");
	pid_t found = 0;

	if (listing == NULL)
		return 0;
	for (const struct dirent *entry; found == 0 && (entry = readdir(listing)) != NULL;) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && process_tree_has_open(pid, path, writes_at_own_offset))
			found = pid;
	}
	closedir(listing);
	return found;
}
