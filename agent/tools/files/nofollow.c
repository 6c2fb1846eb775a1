#include "agent/tools/files/nofollow.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/folder.h"
#include "protocol/tools/files.h"

static int
fail_with_errno(const char *path, const char *verb, struct error *err)
{
	if (errno == ENOENT)
		return error_set(err, ERR_NOT_FOUND, "%s does not exist", path);
	return error_set(err, ERR_FAILED, "cannot %s %s: %s", verb, path, strerror(errno));
}

static const char *
last_name(const char *path)
{
	const char *name = strrchr(path, '/') + 1;

	return *name != '\0' ? name : ".";
}

static int
open_parent(const char *path, bool create)
{
	return folder_open_nofollow(path, (size_t)(strrchr(path, '/') - path), create);
}

static int
check_regular(const char *path, mode_t mode, struct error *err)
{
	if (S_ISREG(mode))
		return 0;
	if (S_ISDIR(mode))
		return error_set(err, ERR_FAILED,
		    "%s is a directory, not a file; agent_search lists the files in it", path);
	if (S_ISLNK(mode))
		return error_set(err, ERR_FAILED, "%s has just become a link; try again", path);
	return error_set(err, ERR_FAILED, "%s is a special file (%s), not a regular file", path,
	    S_ISFIFO(mode)       ? "a named pipe"
		: S_ISSOCK(mode) ? "a socket"
				 : "a device");
}

static int
refuse_size(const char *path, struct error *err)
{
	return error_set(err, ERR_FAILED,
	    "%s is too large: the limit is %zu MiB; use a command such as head, tail or sed", path,
	    FILE_MAX_BYTES >> 20);
}

/* It looks first, as merely opening a device or a pipe can have effects; and again after. */
static int
open_regular_in(int folder, const char *path, struct stat *info, struct error *err)
{
	if (fstatat(folder, last_name(path), info, AT_SYMLINK_NOFOLLOW) == -1)
		return fail_with_errno(path, "read", err);
	if (check_regular(path, info->st_mode, err) == -1)
		return -1;
	int fd = openat(
	    folder, last_name(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd == -1)
		return fail_with_errno(path, "read", err);
	if (fstat(fd, info) == 0 && S_ISREG(info->st_mode))
		return fd;
	close(fd);
	return error_set(err, ERR_FAILED, "%s has just been replaced; try again", path);
}

static int
open_regular(const char *path, struct stat *info, struct error *err)
{
	int folder = open_parent(path, false);

	if (folder == -1)
		return fail_with_errno(path, "read", err);
	int fd = open_regular_in(folder, path, info, err);
	close(folder);
	return fd;
}

int
nofollow_stream(const char *path,
    int (*take)(void *arg, const char *bytes, size_t length, struct error *err), void *arg,
    struct error *err)
{
	struct stat info = { 0 };
	int fd = open_regular(path, &info, err);

	if (fd == -1)
		return -1;
	int status = (size_t)info.st_size > FILE_MAX_BYTES ? refuse_size(path, err) : 0;
	for (size_t total = 0; status == 0;) {
		char chunk[KIB(32)];
		ssize_t got = read(fd, chunk, sizeof(chunk));

		if (got == 0)
			break;
		if (got == -1)
			status = errno == EINTR ? 0 : fail_with_errno(path, "read", err);
		else if ((total += (size_t)got) > FILE_MAX_BYTES)
			status = refuse_size(path, err);
		else
			status = take(arg, chunk, (size_t)got, err);
	}
	close(fd);
	return status;
}

static int
collect(void *out, const char *bytes, size_t length, struct error *err UNUSED)
{
	buf_append(out, bytes, length);
	return 0;
}

int
nofollow_read(const char *path, struct buf *out, struct error *err)
{
	return nofollow_stream(path, collect, out, err);
}

int
nofollow_read_start(const char *path, size_t max, struct buf *out, struct error *err)
{
	struct stat info;
	int fd = open_regular(path, &info, err);

	if (fd == -1)
		return -1;
	char *start = xmalloc(max);
	ssize_t got = read(fd, start, max);
	int status = got == -1 ? fail_with_errno(path, "read", err) : 0;
	buf_append(out, start, (size_t)MAX(got, 0));
	free(start);
	close(fd);
	return status;
}

/* Leaves st_mode 0 if there is no such file yet. A rename alone would ignore a read-only mode. */
static int
check_target(int folder, const char *path, struct stat *info, struct error *err)
{
	if (fstatat(folder, last_name(path), info, AT_SYMLINK_NOFOLLOW) == -1) {
		info->st_mode = 0;
		return errno == ENOENT ? 0 : fail_with_errno(path, "write", err);
	}
	if (check_regular(path, info->st_mode, err) == -1)
		return -1;
	if (faccessat(folder, last_name(path), W_OK, 0) == -1)
		return fail_with_errno(path, "write", err);
	return 0;
}

static int
refuse_parent(const char *path, struct error *err)
{
	if (errno == ENOENT)
		return error_set(err, ERR_NOT_FOUND,
		    "the directory of %s does not exist; set create_dirs to true", path);
	return fail_with_errno(path, "write", err);
}

int
nofollow_check_writable(const char *path, bool create_folders, struct stat *info, struct error *err)
{
	int folder = open_parent(path, false);

	info->st_mode = 0;
	if (folder == -1)
		return errno == ENOENT && create_folders ? 0 : refuse_parent(path, err);
	int status = check_target(folder, path, info, err);
	if (status == 0 && faccessat(folder, ".", W_OK, 0) == -1)
		status = fail_with_errno(path, "write", err);
	close(folder);
	return status;
}

/* A file is replaced by another, so its folder is locked. One with several names never is. */
int
nofollow_lock(const char *path, int *lock, struct error *err)
{
	struct stat info;
	int folder = open_parent(path, false);

	*lock = -1;
	if (folder == -1)
		return 0;
	bool has_links = fstatat(folder, last_name(path), &info, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISREG(info.st_mode) && info.st_nlink > 1;
	*lock = openat(folder, has_links ? last_name(path) : ".",
	    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	close(folder);
	if (*lock == -1 || flock(*lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		return 0;
	return error_set(err, ERR_BUSY,
	    "another program, such as a stopped agent, holds a lock on %s%s, so nothing was written; try again",
	    has_links ? "" : "the folder of ", path);
}

int
nofollow_update(const char *path, const struct buf *contents, const struct stat *expected,
    bool create_folders, struct error *err)
{
	int folder = open_parent(path, create_folders);

	if (folder == -1)
		return refuse_parent(path, err);
	int status = file_update(folder, path, contents, expected, err);
	close(folder);
	return status;
}

int
nofollow_append(
    const char *path, const char *bytes, size_t length, bool create_folders, struct error *err)
{
	int folder = open_parent(path, create_folders);

	if (folder == -1)
		return refuse_parent(path, err);
	int status = file_append(folder, path, bytes, length, err);
	close(folder);
	return status;
}
