#include "lib/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/secret.h"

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

static int
set_attributes(int fd, const struct file_attributes *wanted)
{
	mode_t mode = wanted->mode & ACCESSPERMS;

	/* Only root can give a file away. Another group must not inherit this one's rights. */
	if (wanted->group != (gid_t)-1 && fchown(fd, wanted->owner, wanted->group) == -1 &&
	    fchown(fd, -1, wanted->group) == -1)
		mode &= ~(S_IRWXG & ~((mode & S_IRWXO) << 3));
	/* Some file systems have no modes. */
	return fchmod(fd, mode) == -1 && errno != EPERM ? -1 : 0;
}

static int
write_temporary(int folder, const char *name, const void *bytes, size_t length,
    const struct file_attributes *wanted)
{
	if (wanted != NULL && S_ISLNK(wanted->mode)) {
		if (symlinkat(bytes, folder, name) == -1)
			return -1;
		int status =
		    fchownat(folder, name, wanted->owner, wanted->group, AT_SYMLINK_NOFOLLOW);
		return errno == EPERM || errno == EINVAL ? 0 : status;
	}
	int fd = openat(
	    folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, wanted != NULL ? 0600 : 0666);
	if (fd == -1)
		return -1;
	bool written = (wanted == NULL || set_attributes(fd, wanted) == 0) &&
	    file_write_all(fd, bytes, length) == 0 && fsync(fd) == 0;
	int cause = errno;

	close(fd);
	errno = cause;
	return written ? 0 : -1;
}

int
file_replace_at(int folder, const char *name, const void *bytes, size_t length,
    const struct file_attributes *wanted)
{
	const char *slash = strrchr(name, '/');
	char *random = secret_new(".signalbox-", 12);
	char *temporary =
	    xasprintf("%.*s%s", slash != NULL ? (int)(slash + 1 - name) : 0, name, random);
	bool replaced = write_temporary(folder, temporary, bytes, length, wanted) == 0 &&
	    renameat(folder, temporary, folder, name) == 0;
	int cause = errno;

	if (!replaced)
		unlinkat(folder, temporary, 0);
	free(temporary);
	free(random);
	errno = cause;
	return replaced ? 0 : -1;
}

int
file_replace(const char *path, const void *bytes, size_t length, mode_t mode, struct error *err)
{
	struct file_attributes wanted = { mode, (uid_t)-1, (gid_t)-1 };

	return file_replace_at(AT_FDCWD, path, bytes, length, &wanted) == -1
	    ? fail_with_errno(path, "write it", err)
	    : 0;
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
