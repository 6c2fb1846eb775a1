#include "agent/contain/guards/entries.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/os/file.h"
#include "lib/os/folder.h"

mode_t
entry_type(int folder, const char *name)
{
	struct stat info;

	return fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW) == 0 ? info.st_mode & S_IFMT : 0;
}

int
entry_locate(const char *path, const char **name)
{
	const char *slash = strrchr(path, '/');

	*name = slash + 1;
	return folder_open_nofollow(path, slash == path ? 1 : (size_t)(slash - path), false);
}

/* Closes `fd`, and returns `status` with its errno. */
static int
close_after(int fd, int status)
{
	int error = errno;

	close(fd);
	errno = error;
	return status;
}

int
entry_read(int folder, const char *name, size_t max, struct buf *out)
{
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat info;

	if (fd == -1)
		return -1;
	errno = EINVAL;
	if (fstat(fd, &info) == -1 || !S_ISREG(info.st_mode))
		return close_after(fd, -1);
	return close_after(fd, file_read_open(fd, max, out));
}

void
entry_unique_name(const char *prefix, char name[ENTRY_UNIQUE_BYTES])
{
	static atomic_uint count;

	snprintf(name, ENTRY_UNIQUE_BYTES, "%s%lld-%d-%u", prefix, (long long)clock_wall_ms(),
	    (int)getpid(), atomic_fetch_add(&count, 1));
}

/* The copy is named as one of ours, so no command can open it before it is in place. */
int
entry_replace(int folder, const char *name, const struct buf *contents)
{
	char copy[ENTRY_UNIQUE_BYTES];
	struct stat old;
	bool exists = fstatat(folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(old.st_mode);

	entry_unique_name(ENTRY_COPY_PREFIX, copy);
	int fd = openat(folder, copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd == -1)
		return -1;
	if (exists) {
		fchmod(fd, old.st_mode & 0775);
		if (fchown(fd, old.st_uid, old.st_gid) == -1)
			errno = 0; /* only root may, and only root needs to */
	}
	if (close_after(fd, file_write_all(fd, buf_text(contents), contents->length)) == 0 &&
	    renameat(folder, copy, folder, name) == 0)
		return 0;
	int error = errno;
	unlinkat(folder, copy, 0);
	errno = error;
	return -1;
}

DIR *
entry_list(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return fd == -1 ? NULL : xcheck(fdopendir(fd));
}

const char *
entry_next(DIR *listing, mode_t *type)
{
	const struct dirent *entry;

	do
		entry = readdir(listing);
	while (
	    entry != NULL && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
	if (entry == NULL)
		return NULL;
	*type = entry->d_type == DT_UNKNOWN ? entry_type(dirfd(listing), entry->d_name)
					    : (mode_t)DTTOIF(entry->d_type);
	return entry->d_name;
}

bool
entry_holds_anything(int folder, const char *name)
{
	DIR *listing = entry_list(folder, name);
	mode_t type;

	if (listing == NULL)
		return false;
	bool holds = entry_next(listing, &type) != NULL;
	closedir(listing);
	return holds;
}
