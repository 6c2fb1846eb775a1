#include "lib/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int
fail_with_errno(const char *path, const char *verb, struct error *err)
{
	return error_set(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_FAILED, "%s: cannot %s: %s",
	    path, verb, strerror(errno));
}

int
file_read(const char *path, size_t max, struct buf *out, struct error *err)
{
	char chunk[KIB(16)];
	size_t total = 0;
	int status = 0;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd == -1)
		return fail_with_errno(path, "read it", err);
	while (status == 0) {
		ssize_t got = read(fd, chunk, sizeof(chunk));
		if (got == 0)
			break;
		if (got == -1) {
			if (errno != EINTR)
				status = fail_with_errno(path, "read it", err);
			continue;
		}
		total += (size_t)got;
		if (total > max)
			status = error_set(err, ERR_TOO_LARGE,
			    "%s: the file is larger than the limit of %zu KiB", path, max >> 10);
		else
			buf_append(out, chunk, (size_t)got);
	}
	close(fd);
	return status;
}

int
file_write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t wrote = write(fd, (const char *)bytes + done, length - done);
		if (wrote == -1 && errno != EINTR)
			return -1;
		if (wrote > 0)
			done += (size_t)wrote;
	}
	return 0;
}

int
file_replace(const char *path, const void *bytes, size_t length, mode_t mode, struct error *err)
{
	char *draft = xasprintf("%s.XXXXXX", path);
	int status = 0;
	int fd = mkostemp(draft, O_CLOEXEC);

	if (fd == -1 || fchmod(fd, mode) == -1 || file_write_all(fd, bytes, length) == -1 ||
	    fsync(fd) == -1 || rename(draft, path) == -1) {
		status = fail_with_errno(path, "write it", err);
		if (fd != -1)
			unlink(draft);
	}
	if (fd != -1)
		close(fd);
	free(draft);
	return status;
}

int
file_make_folders(const char *path, mode_t mode, struct error *err)
{
	char *prefix = xasprintf("%s/", path);
	int status = 0;

	for (char *slash = strchr(prefix + 1, '/'); slash != NULL && status == 0;
	     slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(prefix, mode) == -1 && errno != EEXIST)
			status = fail_with_errno(prefix, "create the folder", err);
		*slash = '/';
	}
	free(prefix);
	return status;
}
