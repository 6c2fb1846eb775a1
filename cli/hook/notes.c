#include "cli/hook/notes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/path.h"

#define OPEN_FLAGS (O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

char *
notes_path(const char *state_dir, const char *name, ...)
{
	va_list args;

	va_start(args, name);
	char *below = xvasprintf(name, args);
	va_end(args);
	char *path = xasprintf("%s/hooks/%s", state_dir, below);

	free(below);
	return path;
}

int
notes_open(const char *path)
{
	int fd = open(path, OPEN_FLAGS, 0600);

	if (fd == -1 && errno == ENOENT) {
		char *folder = path_parent(path);
		struct error ignored;

		if (file_make_folders(folder, 0700, &ignored) == 0)
			fd = open(path, OPEN_FLAGS, 0600);
		free(folder);
	}
	return fd;
}

int
notes_write(int fd, const char *bytes, size_t length)
{
	if (lseek(fd, 0, SEEK_SET) == -1 || file_write_all(fd, bytes, length) == -1 ||
	    ftruncate(fd, (off_t)length) == -1)
		return -1;
	return futimens(fd, NULL);
}

void
notes_prune(const char *state_dir, const char *folder, double age_s)
{
	char *path = notes_path(state_dir, "%s", folder);
	DIR *listing = opendir(path);
	struct stat status;

	free(path);
	if (listing == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;)
		if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISREG(status.st_mode) && difftime(time(NULL), status.st_mtime) > age_s)
			unlinkat(dirfd(listing), entry->d_name, 0);
	closedir(listing);
}
