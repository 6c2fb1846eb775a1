#include "agent/contain/linux/reads/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/sandbox/linux/landlock_calls.h"
#include "lib/text.h"

bool
lookup_folder(const struct trap *trap, int folder, char path[PATH_MAX])
{
	char link[64];

	if (folder == AT_FDCWD)
		snprintf(link, sizeof(link), "/proc/%u/cwd", trap->call.pid);
	else
		snprintf(link, sizeof(link), "/proc/%u/fd/%d", trap->call.pid, folder);
	ssize_t length = readlink(link, path, PATH_MAX - 1);

	path[length > 0 ? length : 0] = '\0';
	return path[0] == '/';
}

/* Takes out "." and "..", which is right for an absolute path without links. */
static void
tidy(char *path)
{
	size_t end = 0, length;

	for (const char *at = path; *(at += strspn(at, "/")) != '\0'; at += length) {
		length = strcspn(at, "/");
		if (length == 2 && at[0] == '.' && at[1] == '.') {
			while (end > 0 && path[--end] != '/')
				continue;
		} else if (length != 1 || at[0] != '.') {
			path[end++] = '/';
			memmove(path + end, at, length);
			end += length;
		}
	}
	path[end > 0 ? end : 1] = '\0';
}

static char *
resolve_folder_of(const char *path)
{
	char *folder = path_parent(path), *real_folder = path_resolve(folder);
	char *real = real_folder != NULL ? path_join(real_folder, strrchr(path, '/') + 1) : NULL;

	if (real != NULL)
		tidy(real);
	free(real_folder);
	free(folder);
	return real;
}

static bool
follow_links(struct lookup *lookup, int flags)
{
	char *real =
	    flags & O_NOFOLLOW ? resolve_folder_of(lookup->real) : path_resolve(lookup->real);
	bool is_known = real != NULL && strlen(real) < sizeof(lookup->real);

	if (is_known) {
		memcpy(lookup->real, real, strlen(real) + 1);
		lookup->exists = lstat(real, &(struct stat){ 0 }) == 0;
	}
	free(real);
	return is_known;
}

/* A compiler tries hundreds of these for each file, and any program dozens as it starts. */
static bool
is_always_granted(const char *path)
{
	static const char *const folders[] = { "/usr/include/", "/usr/local/include/",
		"/usr/lib/gcc/", "/usr/lib/locale/" };

	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (text_starts_with(path, folders[i]))
			return strstr(path, "/..") == NULL;
	return false;
}

static bool
look_up(const struct trap *trap, int folder, uint64_t address, int flags, struct lookup *lookup)
{
	size_t length = 0;

	if (trap_read_string(trap, address, lookup->asked, sizeof(lookup->asked)) != 0 ||
	    lookup->asked[0] == '\0' || path_is_within(lookup->asked, "/proc") ||
	    (flags == 0 && is_always_granted(lookup->asked)))
		return false;
	if (lookup->asked[0] != '/') {
		if (!lookup_folder(trap, folder, lookup->real))
			return false;
		length = strlen(lookup->real);
		lookup->real[length++] = '/';
	}
	memcpy(lookup->real + length, lookup->asked, strlen(lookup->asked) + 1);

	/* Most paths have no link, which one call tells. */
	int fd = landlock_open(lookup->real, O_PATH | flags);

	lookup->exists = fd != -1;
	if (fd != -1)
		close(fd);
	else if (errno != ENOENT)
		return errno == ELOOP && follow_links(lookup, flags);
	tidy(lookup->real);
	return true;
}

bool
lookup_path(const struct trap *trap, int folder, uint64_t address, struct lookup *lookup)
{
	return look_up(trap, folder, address, 0, lookup);
}

bool
lookup_entry(const struct trap *trap, int folder, uint64_t address, struct lookup *lookup)
{
	return look_up(trap, folder, address, O_NOFOLLOW, lookup);
}
