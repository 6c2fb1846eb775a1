/* Changing a file of the user's, so that nothing but its contents changes. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/file_journal.h"
#include "lib/os/file_system.h"

#define OPEN_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

struct update {
	int folder;
	const char *path, *name;
	const struct buf *contents;
	const struct stat *expected;
	int old; /* read-only; -1 for a new file */
	struct stat info;
};

static int
fail_unchanged(const char *path, struct error *err)
{
	if (errno == EAGAIN)
		return error_set(err, ERR_BUSY,
		    "another program keeps changing %s, so nothing was written; try again", path);
	return error_set(
	    err, ERR_FAILED, "cannot write %s: %s; it is unchanged", path, strerror(errno));
}

static bool
is_same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* Asked at the last moment, after all that is slow. If not, errno is EAGAIN. */
static bool
is_as_expected(const struct update *update)
{
	const struct stat *expected = update->expected;
	struct stat now;

	if (expected == NULL)
		return true;
	bool exists = fstatat(update->folder, update->name, &now, AT_SYMLINK_NOFOLLOW) == 0;
	errno = EAGAIN;
	if (!exists || expected->st_mode == 0)
		return !exists && expected->st_mode == 0;
	return now.st_ino == expected->st_ino && now.st_size == expected->st_size &&
	    is_same_time(now.st_ctim, expected->st_ctim);
}

/* Some file systems have no owners or modes, and there the two files are alike as they are. */
static bool
copy_attributes(const struct update *update, int to)
{
	const struct stat *old = &update->info;
	struct stat made;

	return fstat(to, &made) == 0 &&
	    ((made.st_uid == old->st_uid && made.st_gid == old->st_gid) ||
		fchown(to, old->st_uid, old->st_gid) == 0) &&
	    file_copy_extended_attributes(update->old, to) == 0 &&
	    (made.st_mode == old->st_mode || fchmod(to, old->st_mode & ACCESSPERMS) == 0);
}

/* Returns 1 if a new file cannot stand in for the old one, or -1 with errno set. */
static int
replace(const struct update *update)
{
	struct temporary temporary = journal_begin_temporary(update->folder, update->name);
	int fd = openat(update->folder, temporary.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
	    update->old != -1 ? 0600 : 0666);
	int status = -1;

	if (fd != -1 && update->old != -1 && !copy_attributes(update, fd))
		status = 1;
	else if (fd != -1 && file_overwrite(fd, update->contents) == 0 && is_as_expected(update))
		status = renameat(update->folder, temporary.name, update->folder, update->name);
	/* The file is a mount point. */
	if (status == -1 && errno == EBUSY && update->old != -1)
		status = 1;
	int cause = errno;
	if (fd != -1)
		close(fd);
	errno = cause;
	journal_end_temporary(&temporary);
	return status;
}

static int
overwrite_with_backup(const struct update *update, int fd, const struct buf *old, struct error *err)
{
	char *stem = journal_begin_overwrite(update->path, old, update->contents);
	int status = 0;

	if (stem == NULL)
		return error_set(err, ERR_FAILED,
		    "cannot keep a copy of %s while it is written in place: %s; it is unchanged",
		    update->path, strerror(errno));
	if (!is_as_expected(update)) {
		status = fail_unchanged(update->path, err);
	} else if (file_overwrite(fd, update->contents) == -1) {
		status = fail_unchanged(update->path, err);
		if (file_overwrite(fd, old) == -1) {
			error_set(err, ERR_FAILED,
			    "cannot write %s: %s; it may be half written, and %s.old has what it held",
			    update->path, strerror(errno), stem);
			free(stem);
			return -1;
		}
	}
	journal_end_overwrite(stem);
	return status;
}

static int
overwrite(const struct update *update, struct error *err)
{
	struct buf old = { 0 };
	struct stat info;
	int fd = openat(update->folder, update->name, O_WRONLY | OPEN_FLAGS);
	int status = -1;

	if (fd == -1)
		return fail_unchanged(update->path, err);
	errno = EAGAIN;
	if (fstat(fd, &info) == 0 && info.st_ino == update->info.st_ino &&
	    file_read_open(update->old, FILE_IN_PLACE_MAX_BYTES, &old) == 0)
		status = overwrite_with_backup(update, fd, &old, err);
	else
		fail_unchanged(update->path, err);
	buf_free(&old);
	close(fd);
	return status;
}

/* Returns -1 with errno set for anything but a regular file. */
static int
open_regular(int folder, const char *name, int flags, struct stat *info)
{
	int fd = openat(folder, name, flags | OPEN_FLAGS, 0666);

	if (fd == -1 || (fstat(fd, info) == 0 && S_ISREG(info->st_mode)))
		return fd;
	close(fd);
	errno = EINVAL;
	return -1;
}

int
file_update(int folder, const char *path, const struct buf *contents, const struct stat *expected,
    struct error *err)
{
	struct update update = { folder, path, strrchr(path, '/') + 1, contents, expected };

	update.old = open_regular(folder, update.name, O_RDONLY, &update.info);
	if (update.old == -1)
		return errno == ENOENT && replace(&update) == 0 ? 0 : fail_unchanged(path, err);
	int status = update.info.st_nlink > 1 || file_has_writer(update.old) ? 1 : replace(&update);
	if (status == -1)
		fail_unchanged(path, err);
	else if (status == 1)
		status = overwrite(&update, err);
	close(update.old);
	return status;
}

/* What was written is taken back only while it is the file's end, as others may append too. */
static int
take_back(int fd, size_t written, const char *path, struct error *err)
{
	int cause = errno;
	off_t end = lseek(fd, 0, SEEK_CUR);
	bool is_undone = written == 0 ||
	    (lseek(fd, 0, SEEK_END) == end && ftruncate(fd, end - (off_t)written) == 0);

	errno = cause;
	if (is_undone)
		return fail_unchanged(path, err);
	return error_set(err, ERR_FAILED, "cannot write %s: %s; %zu bytes were appended", path,
	    strerror(errno), written);
}

static int
check_no_overwriter(int folder, const char *path, struct error *err)
{
	struct stat info;
	int fd = open_regular(folder, strrchr(path, '/') + 1, O_RDONLY, &info);

	if (fd == -1)
		return 0;
	pid_t writer = file_has_writer(fd) ? file_find_overwriter(path) : 0;
	close(fd);
	if (writer == 0)
		return 0;
	return error_set(err, ERR_FAILED,
	    "process %d has opened %s with > and would overwrite what is appended, so nothing was written; wait until it ends, or start it with >>",
	    writer, path);
}

int
file_append(int folder, const char *path, const void *bytes, size_t length, struct error *err)
{
	struct stat info;
	size_t written = 0;

	if (check_no_overwriter(folder, path, err) == -1)
		return -1;
	int fd = open_regular(folder, strrchr(path, '/') + 1, O_WRONLY | O_APPEND | O_CREAT, &info);
	if (fd == -1)
		return fail_unchanged(path, err);
	for (ssize_t got = 0; written < length && got != -1;) {
		got = write(fd, (const char *)bytes + written, length - written);
		written += got > 0 ? (size_t)got : 0;
	}
	int status = written == length && fsync(fd) == 0 ? 0 : take_back(fd, written, path, err);
	close(fd);
	return status;
}
