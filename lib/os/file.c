#include "lib/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/os/file_journal.h"

static int
fail_with_errno(const char *path, const char *verb, struct error *err)
{
	return error_set(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_FAILED, "%s: cannot %s: %s",
	    path, verb, strerror(errno));
}

int
file_read_open(int fd, size_t max, struct buf *out)
{
	for (size_t total = 0;;) {
		char chunk[KIB(16)];
		ssize_t got = read(fd, chunk, sizeof(chunk));

		if (got == -1 && errno == EINTR)
			continue;
		if (got <= 0)
			return (int)got;
		if ((total += (size_t)got) > max) {
			errno = EFBIG;
			return -1;
		}
		buf_append(out, chunk, (size_t)got);
	}
}

int
file_read(const char *path, size_t max, struct buf *out, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd == -1)
		return fail_with_errno(path, "read it", err);
	int status = file_read_open(fd, max, out);
	if (status == -1 && errno == EFBIG)
		error_set(err, ERR_TOO_LARGE, "%s: the file is larger than the limit of %zu KiB",
		    path, max >> 10);
	else if (status == -1)
		fail_with_errno(path, "read it", err);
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
file_overwrite(int fd, const struct buf *contents)
{
	if (lseek(fd, 0, SEEK_SET) == -1 ||
	    file_write_all(fd, contents->data, contents->length) == -1 ||
	    ftruncate(fd, (off_t)contents->length) == -1)
		return -1;
	return fsync(fd);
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
	struct temporary temporary = journal_begin_temporary(folder, name);
	bool replaced = write_temporary(folder, temporary.name, bytes, length, wanted) == 0 &&
	    renameat(folder, temporary.name, folder, name) == 0;

	journal_end_temporary(&temporary);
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
