#include "agent/contain/linux/writes/locate.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/contain/linux/writes/caller.h"
#include "lib/os/path.h"

#define DELETED " (deleted)"

int
open_without_links(int folder, const char *path, int flags, mode_t mode)
{
	struct open_how how = { (unsigned)flags | O_CLOEXEC, mode, RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
}

bool
is_same_file(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool
location_is_plain(const char *text)
{
	size_t length = strlen(text);

	return text[0] == '/' &&
	    (length < strlen(DELETED) || strcmp(text + length - strlen(DELETED), DELETED) != 0);
}

static bool
leads_to(const char *path, const struct stat *wanted)
{
	struct stat found;
	int fd = open_without_links(AT_FDCWD, path, O_PATH | O_NOFOLLOW, 0);

	if (fd == -1)
		return false;
	bool same = fstat(fd, &found) == 0 && is_same_file(&found, wanted);
	close(fd);
	return same;
}

static char *
ask_kernel(int fd, const struct stat *status, bool *nameless)
{
	char text[PATH_MAX];
	ssize_t length = readlink(own_descriptor(fd).text, text, sizeof(text) - 1);

	if (length == -1)
		return NULL;
	text[length] = '\0';
	*nameless = text[0] != '/' || !leads_to(text, status);
	if (*nameless && location_is_plain(text)) {
		errno = EACCES;
		return NULL;
	}
	if (*nameless && text[0] == '/')
		text[(size_t)length - strlen(DELETED)] = '\0';
	return xstrdup(text);
}

/* Puts a slash and the name that a folder has in `parent` before `*start`, if there is room. */
static int
prepend_name(int parent, const struct stat *folder, const char *limit, char **start)
{
	int fd = openat(parent, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC), error = ENOENT;
	const struct dirent *entry;
	struct stat found;

	if (fd == -1)
		return errno;
	DIR *listing = xcheck(fdopendir(fd));
	while (error == ENOENT && (entry = readdir(listing)) != NULL) {
		size_t length = strlen(entry->d_name);

		if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
		    fstatat(parent, entry->d_name, &found, AT_SYMLINK_NOFOLLOW) == -1 ||
		    !is_same_file(&found, folder))
			continue;
		error = (size_t)(*start - limit) > length ? 0 : ENAMETOOLONG;
		if (error == 0) {
			*start -= length + 1;
			**start = '/';
			memcpy(*start + 1, entry->d_name, length);
		}
	}
	closedir(listing);
	return error;
}

/* The kernel tells no path beyond PATH_MAX, so the names below that depth are looked up. */
static char *
climb(int fd, struct stat status, bool *nameless)
{
	char *room = xcalloc(1, LOCATION_MAX_BYTES - PATH_MAX), *top = NULL, *path = NULL;
	char *below = room + LOCATION_MAX_BYTES - PATH_MAX - 1;
	int folder = fd, error = 0;

	while (top == NULL && error == 0) {
		int parent = openat(folder, "..", O_PATH | O_CLOEXEC);

		error = parent == -1 ? errno : prepend_name(parent, &status, room, &below);
		if (folder != fd)
			close(folder);
		folder = parent;
		if (error == 0 && fstat(folder, &status) == 0)
			top = ask_kernel(folder, &status, nameless);
		if (error == 0 && top == NULL && errno != ENAMETOOLONG)
			error = errno;
	}
	if (top != NULL)
		path = path_join(top, below + 1);
	if (folder != -1)
		close(folder);
	free(top);
	free(room);
	errno = error;
	return path;
}

char *
locate(int fd, const struct stat *status, bool *nameless)
{
	char *path = ask_kernel(fd, status, nameless);

	if (path == NULL && errno == ENAMETOOLONG && S_ISDIR(status->st_mode))
		return climb(fd, *status, nameless);
	return path;
}
